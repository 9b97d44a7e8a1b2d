/* Kernel: scales and clamps integers in int32, as a front end does with its features. */
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(scale_integers);

KL_INLINE void scale(const kl_model *model, const kl_scale_integers_record *params, uint32_t type, uint32_t width) {
    const void *input = kl_operand_at(model, params->map.input);
    void *output = kl_arena_at(model, params->map.output);
    const uint32_t count = params->map.count, multiplier = (uint32_t)params->multiplier;
    const int32_t addend = params->addend, divisor = params->divisor, offset = params->offset;
    const int32_t low = params->low, high = params->high;
    for (uint32_t at = 0; at < count; at++) {
        const int32_t product = (int32_t)((uint32_t)kl_load_stored(type, input, at) * multiplier);
        const int32_t value = kl_clamp(kl_wrapping_add(kl_wrapping_add(product, addend) / divisor, offset), low, high);
        if (width == 1) {
            ((uint8_t *)output)[at] = (uint8_t)value;
        } else if (width == 2) {
            ((kl_halfword *)output)[at] = (uint16_t)value;
        } else {
            ((kl_any_s32 *)output)[at] = value;
        }
    }
}

KL_SHARED kl_status kl_scale_integers_run(kl_model *model, const void *record) {
    const kl_scale_integers_record *params = record;
    /* Logarithms that become a quantised model's input are the usual case, and get a loop with no choices. */
    if (params->input_type == KL_TYPE_INT16 && params->output_width == 1) {
        scale(model, params, KL_TYPE_INT16, 1);
    } else {
        scale(model, params, params->input_type, params->output_width);
    }
    return KL_OK;
}

KL_SHARED bool kl_scale_integers_check(const kl_model *model, const void *record) {
    const kl_scale_integers_record *params = record;
    const kl_storage input = {params->input_type, 0, 0, 0};
    const uint32_t width = params->output_width;
    return params->divisor > 0 && (width == 1 || width == 2 || width == 4) &&
           kl_map_is_sound(model, &params->map, kl_storage_width(&input), width);
}

/* Kernel: converts float32 to quantised integers. */
#include "kl_quantizing.h"

KL_DECLARE_KERNEL(quantize);

/* Ties round away from zero. Adding exactly 0.5 would wrongly round the float just below 0.5 up to 1. */
KL_INLINE int32_t round_saturating(float value) {
    const uint32_t magnitude = kl_float_bits(kl_abs(value));
    if (magnitude < kl_float_bits(0x1p31f)) return (int32_t)(value + kl_with_sign_of(0x1.fffffep-2f, value));
    return value != value ? 0 : value < 0 ? INT32_MIN : INT32_MAX;
}

static KL_NOINLINE void divide(const kl_quantize_record *params, const kl_any_f32 *input, void *output,
                               uint32_t count) {
    const kl_storage integers = params->integers;
    const float scale = params->scale;
    for (uint32_t at = 0; at < count; at++) kl_store_quanta(&integers, output, at, round_saturating(input[at] / scale));
}

KL_SHARED kl_status kl_quantize_run(kl_model *model, const void *record) {
    return kl_quantize_floats(model, record, divide);
}

KL_SHARED bool kl_quantize_check(const kl_model *model, const void *record) {
    const kl_quantize_record *params = record;
    return kl_map_is_sound(model, &params->map, sizeof(float), kl_storage_width(&params->integers));
}

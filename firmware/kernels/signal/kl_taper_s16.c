/* Kernel: multiplies rows of int16 samples by any window. */
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(taper_s16);

KL_SHARED kl_status kl_taper_s16_run(kl_model *model, const void *record) {
    const kl_taper_s16_record *taper = record;
    const kl_any_s16 *input = kl_operand_at(model, taper->map.input), *weights = kl_operand_at(model, taper->weights);
    kl_any_s16 *output = kl_arena_at(model, taper->map.output);
    const uint32_t count = taper->map.count, shift = taper->shift;
    for (uint32_t rows = taper->rows; rows; rows--) {
        for (uint32_t at = 0; at < count; at++) *output++ = (int16_t)kl_saturate_s16(*input++ * weights[at] >> shift);
    }
    return KL_OK;
}

KL_SHARED bool kl_taper_s16_check(const kl_model *model, const void *record) {
    const kl_taper_s16_record *taper = record;
    const kl_map all = {taper->map.input, taper->map.output, kl_times(taper->map.count, taper->rows)};
    return taper->shift < 32 && kl_map_is_sound(model, &all, 2, 2) &&
           kl_readable(model, taper->weights, 2 * taper->map.count, 2);
}

/* Kernel: multiplies rows of int16 samples by a window that cannot saturate, two samples at a time. */
#include "kl_map.h"
#include "kl_records_features.h"
#include "kl_sample_pairs.h"

KL_DECLARE_KERNEL(taper_s16_packed);

KL_SHARED kl_status kl_taper_s16_packed_run(kl_model *model, const void *record) {
    const kl_taper_s16_packed_record *taper = record;
    const kl_word *input = kl_operand_at(model, taper->map.input);
    kl_word *output = kl_arena_at(model, taper->map.output);
    const uint32_t pairs = taper->map.count;
    for (uint32_t rows = taper->rows; rows; rows--, input += pairs, output += pairs) {
        kl_taper_pairs(output, input, pairs, kl_operand_at(model, taper->weights));
    }
    return KL_OK;
}

KL_SHARED bool kl_taper_s16_packed_check(const kl_model *model, const void *record) {
    const kl_taper_s16_packed_record *taper = record;
    const kl_map all = {taper->map.input, taper->map.output, kl_times(taper->map.count, taper->rows)};
    return kl_map_is_sound(model, &all, 4, 4) && kl_readable(model, taper->weights, 4 * taper->map.count, 4);
}

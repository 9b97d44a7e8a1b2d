/* Kernels: multiply rows of int16 samples by a window. */
#include "kl_map.h"
#include "kl_records_features.h"
#include "kl_sample_pairs.h"

KL_DECLARE_KERNEL(taper_s16);
KL_DECLARE_KERNEL(taper_s16_packed);

static KL_COLD bool is_sound(const kl_model *model, const kl_map *row, uint32_t rows, kl_ref weights, uint32_t width) {
    const kl_map all = {row->input, row->output, kl_times(row->count, rows)};
    return kl_map_is_sound(model, &all, width, width) && kl_readable(model, weights, row->count * width, width);
}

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
    return taper->shift < 32 && is_sound(model, &taper->map, taper->rows, taper->weights, 2);
}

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
    return is_sound(model, &taper->map, taper->rows, taper->weights, 4);
}

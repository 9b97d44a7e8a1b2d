/* Kernel: shifts int16 samples left as far as their peak allows. */
#include "kl_bits.h"
#include "kl_map.h"
#include "kl_records_features.h"
#include "kl_sample_pairs.h"

KL_DECLARE_KERNEL(auto_scale_s16);

enum { LOWEST_MAGNITUDE = 0x8000 };

/* TFLM keeps its peak in 16 bits. So -32768 makes it negative, and then any greater sample replaces it. */
static uint32_t wrapping_peak(const kl_any_s16 *samples, uint32_t count) {
    int32_t peak = 0;
    for (; count; count--, samples++) {
        if (*samples > peak) {
            peak = *samples;
        } else if (-*samples > peak) {
            peak = (int16_t)-*samples;
        }
    }
    return peak < 0 ? 0 : (uint32_t)peak;
}

/* Only the peak's highest bit matters, and an OR of the magnitudes has that. */
static uint32_t shift_for(const kl_auto_scale_s16_record *scale, const kl_any_s16 *samples) {
    const uint32_t count = scale->map.count, lanes = kl_magnitude_bits((const kl_word *)samples, count / 2);
    const int32_t last = samples[count - 1];
    uint32_t bits = (lanes & 0xFFFF) | lanes >> 16 | (uint32_t)(last < 0 ? -last : last);
    if (!scale->ignores_lowest) {
        if (bits & LOWEST_MAGNITUDE) bits = wrapping_peak(samples, count);
        if (!bits) return 0;
    }
    return kl_leading_zeros(bits << 17 | 1 << 16);
}

KL_SHARED kl_status kl_auto_scale_s16_run(kl_model *model, const void *record) {
    const kl_auto_scale_s16_record *scale = record;
    const kl_any_s16 *input = kl_operand_at(model, scale->map.input);
    kl_halfword *output = kl_arena_at(model, scale->map.output);
    const uint32_t count = scale->map.count, shift = shift_for(scale, input);
    kl_shift_pairs((kl_word *)output, (const kl_word *)input, count / 2, shift);
    if (count % 2) output[count - 1] = (uint16_t)((uint32_t)input[count - 1] << shift);
    *(kl_word *)kl_arena_at(model, scale->shift) = shift;
    return KL_OK;
}

KL_SHARED bool kl_auto_scale_s16_check(const kl_model *model, const void *record) {
    const kl_auto_scale_s16_record *scale = record;
    return kl_map_is_sound(model, &scale->map, 2, 2) && (scale->map.input | scale->map.output) % 4 == 0 &&
           kl_in_arena(model, scale->shift, 4, 4);
}

/* Kernel: per-channel amplitude normalisation. */
#include "kl_bits.h"
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(pcan);

/* The parabolas lie in rising order of octaves, and `highest` is the last. */
KL_INLINE int32_t gain_for(uint32_t noise, const kl_any_s16 *highest) {
    const uint32_t zeros = kl_leading_zeros(noise);
    const int32_t fraction = (int32_t)(noise << zeros >> 21 & 0x3FF);
    const kl_any_s16 *parabola = highest - 4 * zeros;
    const int32_t constant = parabola[0], slope = (parabola[2] * fraction >> 5) + parabola[1] * 32;
    return (int16_t)(constant + ((int32_t)((uint32_t)slope * (uint32_t)fraction + (1u << 14)) >> 15));
}

/* x^2 / 4 below 2, and x - 1 from there, from 12 fractional bits to 6. */
KL_INLINE uint32_t shrink(uint32_t ratio) {
    return ratio < 2u << 12 ? ratio * ratio >> 20 : (ratio >> 6) - 64;
}

KL_SHARED kl_status kl_pcan_run(kl_model *model, const void *record) {
    const kl_pcan_record *pcan = record;
    const kl_word *input = kl_operand_at(model, pcan->map.input), *noise = kl_operand_at(model, pcan->noise);
    const kl_any_s16 *gains = kl_operand_at(model, pcan->gains);
    kl_word *output = kl_arena_at(model, pcan->map.output);
    const uint32_t shift = pcan->shift;
    for (const kl_word *end = input + pcan->map.count; input != end;) {
        const uint32_t value = *input++, level = *noise++;
        const uint32_t gain = (uint32_t)(level <= 2 ? gains[level] : gain_for(level, gains + KL_PCAN_GAINS - 3));
        *output++ = shrink(kl_word_at(kl_wide_product(value, gain), shift));
    }
    return KL_OK;
}

KL_SHARED bool kl_pcan_check(const kl_model *model, const void *record) {
    const kl_pcan_record *pcan = record;
    return pcan->shift < 32 && kl_map_is_sound(model, &pcan->map, 4, 4) &&
           kl_readable(model, pcan->noise, kl_times(pcan->map.count, 4), 4) &&
           kl_readable(model, pcan->gains, 2 * KL_PCAN_GAINS, 2);
}

/* Sums of int16 elements. */
#ifndef KL_S16_SUM_H
#define KL_S16_SUM_H

#include "kl_narrow_reduce.h"

/* The rows may have any length. */
kl_narrow_fold kl_s16_sum_rows_portable, kl_s16_sum_rows_dsp;

/* The lanes are a multiple of 2. */
kl_narrow_fold kl_s16_sum_columns_portable, kl_s16_sum_columns_dsp;

#if KL_HAS_DSP
#define kl_s16_sum_rows kl_s16_sum_rows_dsp
#define kl_s16_sum_columns kl_s16_sum_columns_dsp
#else
#define kl_s16_sum_rows kl_s16_sum_rows_portable
#define kl_s16_sum_columns kl_s16_sum_columns_portable
#endif

/* The element `offset` bytes on, widened for a sum that wraps. */
KL_INLINE uint32_t kl_s16_term(const uint8_t *input, uint32_t offset) {
    return (uint32_t)(int16_t)*(const kl_halfword *)(input + offset);
}

#endif

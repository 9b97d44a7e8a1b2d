/* Sums of int16 elements. */
#ifndef KL_S16_SUM_H
#define KL_S16_SUM_H

#include "kl_narrow_reduce.h"

/* The rows may have any length. */
kl_narrow_fold kl_s16_sum_rows_portable, kl_s16_sum_rows_dsp, kl_s16_sum_rows_helium, kl_s16_sum_rows_armv6m;

/* The lanes are a multiple of 2. */
kl_narrow_fold kl_s16_sum_columns_portable, kl_s16_sum_columns_dsp, kl_s16_sum_columns_helium;

#if KL_HAS_HELIUM
#define kl_s16_sum_rows kl_s16_sum_rows_helium
#define kl_s16_sum_columns kl_s16_sum_columns_helium
#elif KL_HAS_DSP
#define kl_s16_sum_rows kl_s16_sum_rows_dsp
#define kl_s16_sum_columns kl_s16_sum_columns_dsp
#elif KL_HAS_ARMV6M
#define kl_s16_sum_rows kl_s16_sum_rows_armv6m
#define kl_s16_sum_columns kl_s16_sum_columns_portable
#else
#define kl_s16_sum_rows kl_s16_sum_rows_portable
#define kl_s16_sum_columns kl_s16_sum_columns_portable
#endif

/* The element `offset` bytes on, widened for a sum that wraps. */
KL_INLINE uint32_t kl_s16_term(const uint8_t *input, uint32_t offset) {
    return (uint32_t)(int16_t)*(const kl_halfword *)(input + offset);
}

#endif

/* Shared code: the arithmetic of an int16 Fourier transform, for kl_butterflies.h. Factors have 15 fractional bits. */
#ifndef KL_PARTS_S16_H
#define KL_PARTS_S16_H

#include "kl_parts.h"

typedef kl_any_s16 kl_part;
typedef uint32_t kl_product; /* unsigned, so that a sum of two wraps */

KL_ARITHMETIC kl_part kl_part_sum(kl_part a, kl_part b) {
    return (int16_t)(a + b);
}

KL_ARITHMETIC kl_part kl_part_difference(kl_part a, kl_part b) {
    return (int16_t)(a - b);
}

KL_ARITHMETIC kl_part kl_half_sum(kl_part a, kl_part b) {
    return (int16_t)((a + b) >> 1);
}

KL_ARITHMETIC kl_part kl_half_difference(kl_part a, kl_part b) {
    return (int16_t)((a - b) >> 1);
}

KL_ARITHMETIC kl_product kl_part_product(kl_part a, kl_part b) {
    return (uint32_t)(a * b);
}

KL_ARITHMETIC kl_part kl_rounded_product(kl_product product) {
    return (int16_t)((product + (1u << 14)) >> 15);
}

KL_ARITHMETIC kl_part kl_part_share(kl_part value, int32_t radix) {
    return (int16_t)((value * (INT16_MAX / radix) + (1 << 14)) >> 15);
}

#endif

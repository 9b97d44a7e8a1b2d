/* Shared code: the arithmetic of an int32 Fourier transform, for kl_butterflies.h. Factors have 31 fractional bits. */
#ifndef KL_PARTS_S32_H
#define KL_PARTS_S32_H

#include "kl_parts.h"

typedef kl_any_s32 kl_part;
typedef uint64_t kl_product; /* unsigned, so that a sum of two wraps */

KL_ARITHMETIC kl_part kl_part_sum(kl_part a, kl_part b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

KL_ARITHMETIC kl_part kl_part_difference(kl_part a, kl_part b) {
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

KL_ARITHMETIC kl_part kl_half_sum(kl_part a, kl_part b) {
    return kl_part_sum(a, b) >> 1;
}

KL_ARITHMETIC kl_part kl_half_difference(kl_part a, kl_part b) {
    return kl_part_difference(a, b) >> 1;
}

KL_ARITHMETIC kl_product kl_part_product(kl_part a, kl_part b) {
    return (uint64_t)((int64_t)a * b);
}

KL_ARITHMETIC kl_part kl_rounded_product(kl_product product) {
    return (int32_t)((product + (1u << 30)) >> 31);
}

KL_ARITHMETIC kl_part kl_part_share(kl_part value, int32_t radix) {
    return kl_rounded_product(kl_part_product(value, INT32_MAX / radix));
}

#endif

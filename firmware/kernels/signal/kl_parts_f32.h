/* Shared code: the arithmetic of a float32 Fourier transform, for kl_butterflies.h. Its stages do not scale. */
#ifndef KL_PARTS_F32_H
#define KL_PARTS_F32_H

#include "kl_parts.h"

typedef kl_any_f32 kl_part;
typedef float kl_product;

KL_ARITHMETIC kl_part kl_part_sum(kl_part a, kl_part b) {
    return a + b;
}

KL_ARITHMETIC kl_part kl_part_difference(kl_part a, kl_part b) {
    return a - b;
}

KL_ARITHMETIC kl_part kl_half_sum(kl_part a, kl_part b) {
    return kl_rounded((a + b) * 0.5f);
}

KL_ARITHMETIC kl_part kl_half_difference(kl_part a, kl_part b) {
    return kl_rounded((a - b) * 0.5f);
}

KL_ARITHMETIC kl_product kl_part_product(kl_part a, kl_part b) {
    return kl_rounded(a * b);
}

KL_ARITHMETIC kl_part kl_rounded_product(kl_product product) {
    return product;
}

KL_ARITHMETIC kl_part kl_part_share(kl_part value, int32_t radix) {
    (void)radix;
    return value;
}

#endif

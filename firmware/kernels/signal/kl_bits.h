/* Shared code: operations on bits that C has no short form for. */
#ifndef KL_BITS_H
#define KL_BITS_H

#include "kl_kernel.h"

/* The value is not 0. */
KL_INLINE uint32_t kl_leading_zeros(uint32_t value) {
#if defined(__GNUC__)
    return (uint32_t)__builtin_clz(value);
#else
    uint32_t zeros = 0;
    for (; !(value >> 31); value <<= 1) zeros++;
    return zeros;
#endif
}

/* Armv6-M multiplies only to 32 bits, and its library would take both operands for 64-bit ones. */
KL_INLINE uint64_t kl_wide_product(uint32_t a, uint32_t b) {
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
    const uint32_t a_low = a & 0xFFFF, a_high = a >> 16, b_low = b & 0xFFFF, b_high = b >> 16;
    const uint32_t low = a_low * b_low, first = a_high * b_low + (low >> 16),
                   second = a_low * b_high + (first & 0xFFFF);
    return (uint64_t)(a_high * b_high + (first >> 16) + (second >> 16)) << 32 | second << 16 | (low & 0xFFFF);
#else
    return (uint64_t)a * b;
#endif
}

/* The low word of value >> shift, for a shift below 32. A loop computes the factor once, and then needs no branch for
 * a shift of 0. */
KL_INLINE uint32_t kl_word_at(uint64_t value, uint32_t shift) {
    return ((uint32_t)value >> shift) + (uint32_t)(value >> 32) * ((UINT32_MAX >> shift) + 1);
}

#endif

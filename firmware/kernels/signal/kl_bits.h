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

/* The low word of value >> shift, for a shift below 32. A compiler would also provide for longer shifts. */
KL_INLINE uint32_t kl_word_at(uint64_t value, uint32_t shift) {
    return (uint32_t)value >> shift | (uint32_t)(value >> 32) << 1 << (31 - shift);
}

#endif

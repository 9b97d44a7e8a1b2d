/* Division in software, for Zig's Clang. Its own library cuts a subnormal quotient short instead of rounding it, so a
 * board would differ from the desktop. These take the place of its weak definitions. */
#include "kl_compiler.h"

#ifdef __clang__

#ifdef __riscv
#define DIVIDE_FLOAT __divsf3
#define DIVIDE_DOUBLE __divdf3
#else
#define DIVIDE_FLOAT __aeabi_fdiv
#define DIVIDE_DOUBLE __aeabi_ddiv
#endif

uint32_t DIVIDE_FLOAT(uint32_t dividend, uint32_t divisor);
uint64_t DIVIDE_DOUBLE(uint64_t dividend, uint64_t divisor);

/* Leaves the significand with its leading bit at `one`, and returns the biased exponent that goes with that. */
KL_INLINE int32_t normalize(uint64_t *magnitude, uint64_t one) {
    int32_t exponent = (int32_t)(*magnitude / one);
    if (exponent) {
        *magnitude = *magnitude % one + one;
        return exponent;
    }
    for (exponent = 1; *magnitude < one; exponent--) *magnitude *= 2;
    return exponent;
}

/* Of the bits of two IEEE numbers, whose lowest exponent bit is `one`. */
KL_INLINE uint64_t divide(uint64_t dividend, uint64_t divisor, uint64_t one, int32_t bias) {
    const uint64_t infinity = (uint64_t)(2 * bias + 1) * one, sign_bit = infinity + one;
    const uint64_t sign = (dividend ^ divisor) & sign_bit;
    uint64_t rest = dividend % sign_bit, by = divisor % sign_bit;
    if (rest > infinity || by > infinity || (rest == by && (by == 0 || by == infinity))) return infinity + one / 2;
    if (rest == infinity || by == 0) return sign | infinity;
    if (rest == 0 || by == infinity) return sign;
    int32_t exponent = normalize(&rest, one) - normalize(&by, one) + bias;
    if (rest < by) rest *= 2, exponent--;
    if (exponent > 2 * bias) return sign | infinity;
    /* The quotient has one bit more than the result, to round by. A subnormal one starts at a lower bit. */
    uint64_t quotient = 0, bit = 2 * one;
    for (; exponent < 1; exponent++) bit /= 2;
    for (; bit; bit /= 2, rest *= 2) {
        if (rest >= by) rest -= by, quotient |= bit;
    }
    const uint64_t rounded = quotient / 2 + (quotient & 1 && (rest || quotient & 2));
    return sign | ((uint64_t)(exponent - 1) * one + rounded);
}

uint32_t DIVIDE_FLOAT(uint32_t dividend, uint32_t divisor) {
    return (uint32_t)divide(dividend, divisor, 1u << 23, 127);
}

uint64_t DIVIDE_DOUBLE(uint64_t dividend, uint64_t divisor) {
    return divide(dividend, divisor, 1ull << 52, 1023);
}

#endif

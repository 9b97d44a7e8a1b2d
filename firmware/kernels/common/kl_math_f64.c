/* Shared code: float64 functions, without libm. */
#include "kl_math_f64.h"

#define SIGN_BIT (UINT64_C(1) << 63)
#define INFINITY_BITS (UINT64_C(0x7FF) << 52)
#define LN2 0.6931471805599453

static uint64_t bits_of(double value) {
    uint64_t bits;
    kl_memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double from_bits(uint64_t bits) {
    double value;
    kl_memcpy(&value, &bits, sizeof value);
    return value;
}

static double magnitude(double x) {
    return from_bits(bits_of(x) & ~SIGN_BIT);
}

static double with_sign_of(double size, double x) {
    return from_bits(bits_of(size) | (bits_of(x) & SIGN_BIT));
}

static bool is_finite(double x) {
    return (bits_of(x) & INFINITY_BITS) != INFINITY_BITS;
}

KL_SHARED double kl_floor_f64(double x) {
    if (!(magnitude(x) < 0x1p52)) return x;
    const double nearest = with_sign_of((magnitude(x) + 0x1p52) - 0x1p52, x);
    return nearest > x ? nearest - 1 : nearest;
}

/* Long division, in which every subtraction is exact. */
KL_SHARED double kl_fmod_f64(double x, double y) {
    const double divisor = magnitude(y);
    if (!is_finite(x) || !(divisor > 0)) return from_bits(~SIGN_BIT);
    double rest = magnitude(x), multiple = divisor;
    uint32_t rounds = 0;
    for (; multiple <= rest - multiple; rounds++) multiple *= 2;
    do {
        if (rest >= multiple) rest -= multiple;
        multiple *= 0.5;
    } while (rounds--);
    return with_sign_of(rest, x);
}

/* For a finite x above 0, from the series of atanh. */
static double binary_log(double x) {
    const bool is_subnormal = bits_of(x) >> 52 == 0;
    const uint64_t lowest = bits_of(0.7071067811865476), above_lowest = bits_of(is_subnormal ? x * 0x1p54 : x) - lowest;
    const int32_t power = (int32_t)((int64_t)above_lowest >> 52) - 54 * is_subnormal;
    const double fraction = from_bits((above_lowest << 12 >> 12) + lowest), s = (fraction - 1) / (fraction + 1);
    static const double inverses[] = {1. / 19, 1. / 17, 1. / 15, 1. / 13, 1. / 11, 1. / 9, 1. / 7, 1. / 5, 1. / 3, 1};
    double series = 0;
    for (size_t term = 0; term < sizeof inverses / sizeof *inverses; term++)
        series = kl_rounded_f64(series * (s * s)) + inverses[term];
    return power + kl_rounded_f64(s * series * (2 / LN2));
}

static double binary_exp(double x) {
    if (!(magnitude(x) < 1100)) return x < 0 ? 0 : from_bits(INFINITY_BITS);
    const int32_t power = (int32_t)(x + with_sign_of(0.5, x));
    const double r = (x - power) * LN2;
    /* The Taylor series times 12!, which makes its coefficients whole. */
    double series = 1;
    uint32_t coefficient = 1;
    for (uint32_t term = 12; term; term--) {
        coefficient *= term;
        series = kl_rounded_f64(series * r) + coefficient;
    }
    /* Scaled by two multiplications, so that the result may be subnormal or overflow. */
    const double half_scale = from_bits((uint64_t)(power / 2 + 1023) << 52);
    return series / coefficient * half_scale * from_bits((uint64_t)(power - power / 2 + 1023) << 52);
}

KL_SHARED double kl_pow_f64(double x, double y) {
    if (x == 1 || y == 0) return 1;
    if (x != x || y != y) return x + y;
    const bool is_whole = kl_floor_f64(y) == y, is_odd = is_whole && kl_floor_f64(y / 2) * 2 != y;
    double size = 1;
    if (x == 0 || !is_finite(x)) {
        size = (x == 0) == (y > 0) ? 0 : from_bits(INFINITY_BITS);
    } else if (x < 0 && !is_whole) {
        return from_bits(~SIGN_BIT);
    } else if (x != -1) {
        size = binary_exp(kl_rounded_f64(y * binary_log(magnitude(x))));
    }
    return is_odd ? with_sign_of(size, x) : size;
}

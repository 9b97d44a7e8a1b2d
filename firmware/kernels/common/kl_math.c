/* Shared code: float32 roundings, logarithm, sine and cosine, without libm. */
#include "kl_math.h"

enum { FRACTION_MASK = 0x007FFFFF, INFINITY_BITS = 0x7F800000, NAN_BITS = 0x7FC00000 };

/* The steps of Horner's rule: a + x * rest, and a - x * rest. */
KL_INLINE float plus(float a, float x, float rest) {
    return a + kl_rounded(x * rest);
}

KL_INLINE float minus(float a, float x, float rest) {
    return a - kl_rounded(x * rest);
}

KL_SHARED float kl_log(float x) {
    if (x == 0) return -kl_float_from_bits(INFINITY_BITS);
    if (kl_float_bits(x) >= INFINITY_BITS) return x > 0 ? x : kl_float_from_bits(NAN_BITS);
    const bool is_subnormal = kl_float_bits(x) <= FRACTION_MASK;
    /* x = 2^power * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). */
    const uint32_t lowest = kl_float_bits(0.70710678f);
    const uint32_t above_lowest = kl_float_bits(is_subnormal ? x * 0x1p24f : x) - lowest;
    const float power = (float)(((int32_t)above_lowest >> 23) - 24 * is_subnormal);
    const float f = kl_float_from_bits((above_lowest & FRACTION_MASK) + lowest) - 1;
    /* log(1 + f) = 2 * atanh(s), and 2 * s = f - s * f. */
    const float s = f / (2 + f), s2 = s * s;
    const float series = kl_rounded(s2 * plus(2.0f / 3, s2, plus(2.0f / 5, s2, plus(2.0f / 7, s2, 2.0f / 9))));
    return kl_rounded(power * KL_LN2_HEAD) + (f + minus(kl_rounded(power * KL_LN2_TAIL), s, f - series));
}

/* A finite x of at least 1/2, as quarter turns modulo 4 with 62 fraction bits. Only a window of the bits of 2/pi is
 * used: higher bits add whole turns, and lower bits are too small to matter. */
static uint64_t quarter_turns(uint32_t bits) {
    static const uint32_t two_over_pi[] = {0,          0xA2F9836E, 0x4E441529, 0xFC2757D1,
                                           0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB};
    const uint32_t significand = (bits & FRACTION_MASK) | (FRACTION_MASK + 1), first_bit = (bits >> 23) - 120;
    const uint32_t *words = two_over_pi + first_bit / 32;
    uint64_t products[3];
    for (int at = 0; at < 3; at++) {
        const uint32_t window = (uint32_t)(((uint64_t)words[at] << 32 | words[at + 1]) >> (32 - first_bit % 32));
        products[at] = (uint64_t)window * significand;
    }
    return (products[0] << 32) + products[1] + (products[2] >> 32);
}

/* sin(r + quadrant * pi / 2), for |r| <= pi / 4. */
static float sine_in_quadrant(float r, uint32_t quadrant) {
    const float r2 = r * r;
    float value;
    if (quadrant & 1) {
        const float high = minus(1.0f / 720, r2, minus(1.0f / 40320, r2, 1.0f / 3628800));
        value = minus(1, r2, minus(1.0f / 2, r2, minus(1.0f / 24, r2, high)));
    } else {
        const float high = minus(1.0f / 120, r2, minus(1.0f / 5040, r2, 1.0f / 362880));
        value = minus(r, r * r2, minus(1.0f / 6, r2, high));
    }
    return quadrant & 2 ? -value : value;
}

/* sin(|x| + quadrant * pi / 2). */
static float shifted_sine(float x, uint32_t quadrant) {
    const uint32_t bits = kl_float_bits(kl_abs(x));
    if (bits >= INFINITY_BITS) return x - x;
    if (bits < kl_float_bits(0.78539816f)) return sine_in_quadrant(kl_abs(x), quadrant);
    const uint64_t turns = quarter_turns(bits);
    const float rest = kl_rounded((float)(int64_t)(turns << 2) * (1.57079633f * 0x1p-64f));
    return sine_in_quadrant(rest, quadrant + (uint32_t)((turns >> 61) + 1) / 2);
}

KL_SHARED float kl_sin(float x) {
    return shifted_sine(x, kl_float_bits(x) >> 31 << 1);
}

KL_SHARED float kl_cos(float x) {
    return shifted_sine(x, 1);
}

KL_SHARED float kl_round_to_even(float x) {
    const float magnitude = kl_abs(x);
    return magnitude < 0x1p23f ? kl_with_sign_of((magnitude + 0x1p23f) - 0x1p23f, x) : x;
}

KL_SHARED float kl_floor(float x) {
    const float nearest = kl_round_to_even(x);
    return nearest > x ? nearest - 1 : nearest;
}

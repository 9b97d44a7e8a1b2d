/* Shared code: the float32 exponential, and the functions that are built on it. */
#include "kl_exponential.h"

/* exp(x) = 2^power * (1 + excess). */
typedef struct {
    int32_t power;
    float excess;
} split_exponential;

KL_INLINE float power_of_two(int32_t power) {
    return kl_float_from_bits((uint32_t)(power + 127) << 23);
}

/* Splits exp(x + tail), for |x| < 128 and |tail| < 0.1. */
KL_INLINE split_exponential split(float x, float tail) {
    const float to_integer = 0x1.8p23f, shifted = kl_rounded(x * 1.44269504f) + to_integer,
                power = shifted - to_integer;
    const float r = (x - kl_rounded(power * KL_LN2_HEAD)) + (tail - kl_rounded(power * KL_LN2_TAIL)), r2 = r * r;
    /* The Taylor series, in pairs of terms that are independent, so that the FPU does not stall. */
    const float low = 1.0f / 2 + kl_rounded(r * (1.0f / 6)), middle = 1.0f / 24 + kl_rounded(r * (1.0f / 120));
    const float high = 1.0f / 720 + kl_rounded(r * (1.0f / 5040));
    const float upper = middle + kl_rounded(r2 * high), series = low + kl_rounded(r2 * upper);
    return (split_exponential){(int32_t)(kl_float_bits(shifted) - kl_float_bits(to_integer)),
                               r + kl_rounded(r2 * series)};
}

/* Two multiplications, so that the result may be subnormal or overflow. */
KL_INLINE float scale(float value, int32_t power) {
    return kl_rounded(value * power_of_two(power >> 1) * power_of_two(power - (power >> 1)));
}

/* False for NaN. Comparing the bits is quicker than comparing floats, with or without an FPU. */
KL_INLINE bool is_within(float x, float limit) {
    return kl_float_bits(x) << 1 < kl_float_bits(limit) << 1;
}

KL_SHARED float kl_exp(float x) {
    if (!is_within(x, 105.0f)) return x < 0 ? 0 : x * 0x1p127f;
    const split_exponential parts = split(x, 0);
    return scale(1 + parts.excess, parts.power);
}

KL_SHARED float kl_expm1(float x) {
    if (!is_within(x, 20.0f)) return kl_exp(x) - 1;
    const split_exponential parts = split(x, 0);
    const float whole = power_of_two(parts.power);
    return kl_rounded(whole * parts.excess) + (whole - 1);
}

KL_SHARED float kl_tanh(float x) {
    if (!is_within(x, 10.0f)) return x == x ? kl_with_sign_of(1, x) : x;
    const float grown = kl_expm1(2 * kl_abs(x));
    return kl_with_sign_of(grown / (grown + 2), x);
}

KL_SHARED float kl_logistic(float x) {
    const float decayed = kl_exp(-kl_abs(x));
    return (kl_float_bits(x) >> 31 ? decayed : 1) / (1 + decayed);
}

KL_SHARED float kl_normal_cdf(float x) {
    /* A least-squares fit, in t - 1/2, of the tail's area over t * exp(-z^2 / 2). */
    static const float fit[] = {-0.0231461893f, 0.0386478755f, 0.0230928303f, -0.0738859239f, -0.0559079545f,
                                0.126018382f,   0.306692999f,  0.339554827f,  0.243027887f};
    if (!is_within(x, 14.5f)) return x < 0 ? 0 : x > 0 ? 1 : x;
    const float z = kl_abs(x), t = 3 / (3 + z);
    float ratio = fit[0];
    for (size_t term = 1; term < sizeof fit / sizeof *fit; term++) ratio = kl_rounded(ratio * (t - 0.5f)) + fit[term];
    /* The square of the leading 12 bits is exact. A rounded square would cost the exponential 6 bits. */
    const float head = kl_float_from_bits(kl_float_bits(z) & 0xFFFFF000u);
    const split_exponential parts = split(kl_rounded(-0.5f * head * head), kl_rounded(-0.5f * (z - head) * (z + head)));
    const float tail_area = scale((1 + parts.excess) * t * ratio, parts.power);
    return x < 0 ? tail_area : 1 - tail_area;
}

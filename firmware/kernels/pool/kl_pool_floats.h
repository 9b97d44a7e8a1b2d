/* Shared code: the loop of the float32 pools. */
#ifndef KL_POOL_FLOATS_H
#define KL_POOL_FLOATS_H

#include "kl_pool.h"
#include "kl_sqrt_f32.h"

/* A maximum ignores NaN. */
KL_INLINE float kl_pool_include(uint32_t operation, float result, float value) {
    if (operation == KL_POOL_MAX) return value > result ? value : result;
    return result + (operation == KL_POOL_AVERAGE ? value : kl_rounded(value * value));
}

KL_INLINE float kl_pool_conclude(uint32_t operation, float result, float count, float low, float high) {
    if (operation == KL_POOL_MAX) return result > high ? high : result;
    const float value = operation == KL_POOL_AVERAGE ? result / count : kl_sqrt_f32(result / count);
    return value < low ? low : value > high ? high : value;
}

/* With a constant operation, `by_fours` is worth its code. Each channel takes its taps in the order of the image. */
KL_INLINE void kl_pool_floats(const kl_pool_f32_record *pool, const kl_pool_strip *windows, uint8_t *output,
                              uint32_t operation, bool by_fours) {
    const kl_pool_strip strip = *windows;
    const float low = pool->low, high = pool->high, start = operation == KL_POOL_MAX ? low : 0.0f;
    const float count = (float)strip.taps;
    const uint8_t *first = strip.first;
    float *results = (float *)output;
    for (uint32_t left = strip.windows; left; left--, first += strip.window_stride) {
        const uint8_t *channel = first, *end = first + strip.pixel_bytes;
        for (; by_fours && end - channel >= 16; channel += 16, results += 4) {
            float a = start, b = start, c = start, d = start;
            KL_FOR_EACH_TAP(tap, channel, strip, {
                const float *values = (const float *)tap;
                const float next_a = values[0], next_b = values[1], next_c = values[2], next_d = values[3];
                a = kl_pool_include(operation, a, next_a);
                b = kl_pool_include(operation, b, next_b);
                c = kl_pool_include(operation, c, next_c);
                d = kl_pool_include(operation, d, next_d);
            });
            results[0] = kl_pool_conclude(operation, a, count, low, high);
            results[1] = kl_pool_conclude(operation, b, count, low, high);
            results[2] = kl_pool_conclude(operation, c, count, low, high);
            results[3] = kl_pool_conclude(operation, d, count, low, high);
        }
        for (; channel != end; channel += sizeof(float)) {
            float result = start;
            KL_FOR_EACH_TAP(tap, channel, strip, result = kl_pool_include(operation, result, *(const float *)tap));
            *results++ = kl_pool_conclude(operation, result, count, low, high);
        }
    }
}

#endif

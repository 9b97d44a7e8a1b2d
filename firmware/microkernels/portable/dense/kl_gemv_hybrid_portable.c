/* Microkernel: the portable twin of kl_gemv_hybrid.h. */
#include "kl_element.h"
#include "kl_gemv_hybrid.h"

#ifdef KL_PORTABLE_GEMV_HYBRID

/* 2^-24 times the weight. Lowering the exponent saves a multiplication, which is slow without an FPU. */
KL_INLINE float small(int32_t weight) {
    return weight ? kl_float_from_bits(kl_float_bits((float)weight) - (24u << 23)) : 0;
}

KL_INLINE float from_half(uint32_t half) {
    const int32_t magnitude = (int32_t)(half & 0x7F);
    return small(half & 0x8000 ? -magnitude : magnitude);
}

KL_SHARED void kl_gemv_hybrid_portable(float *sums, const float *input, const kl_hybrid_matrix *matrix) {
    const uint32_t depth = matrix->depth, channels = matrix->channels;
    uint32_t channel = 0;
    for (; channel + 4 <= channels; channel += 4) {
        const uint32_t words = (channel | 15) < channels ? 4 : 1, lane = channel / 4 & (words - 1);
        const kl_word *weights = (const kl_word *)matrix->weights + (channel / 4 - lane) * depth + lane;
        float a = 0, b = 0, c = 0, d = 0;
        for (uint32_t at = 0; at < depth; at++) {
            const uint32_t word = weights[at * words], rotated = word >> 8 | word << 24;
            a += kl_rounded(input[at] * from_half(word)), b += kl_rounded(input[at] * from_half(word >> 16));
            c += kl_rounded(input[at] * from_half(rotated)), d += kl_rounded(input[at] * from_half(rotated >> 16));
        }
        sums[channel] = a, sums[channel + 1] = b, sums[channel + 2] = c, sums[channel + 3] = d;
    }
    for (; channel < channels; channel++) {
        const int8_t *weights = (const int8_t *)matrix->weights + channel * depth;
        float sum = 0;
        for (uint32_t at = 0; at < depth; at++) sum += kl_rounded(input[at] * small(weights[at]));
        sums[channel] = sum;
    }
}

#endif

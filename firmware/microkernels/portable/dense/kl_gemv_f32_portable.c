/* Microkernel: the portable twin of kl_gemv_f32.h. */
#include "kl_gemv_f32.h"

#ifdef KL_PORTABLE_GEMV_F32

/* Two channels at a time, so that one addition need not wait for the other. */
KL_SHARED void kl_gemv_f32_portable(float *output, const float *input, const kl_f32_matrix *matrix) {
    const uint32_t depth = matrix->depth, channels = matrix->channels;
    uint32_t width = 8;
    for (uint32_t channel = 0; channel < channels; channel += 2) {
        while ((channel | (width - 1)) >= channels) width /= 2;
        const uint32_t lane = channel & (width - 1);
        const float *weights = matrix->weights + (channel - lane) * depth + lane;
        float first = 0, second = 0;
        for (uint32_t at = 0; at < depth; at++) {
            first += kl_rounded(input[at] * weights[at * width]);
            if (width > 1) second += kl_rounded(input[at] * weights[at * width + 1]);
        }
        output[channel] = matrix->bias ? first + matrix->bias[channel] : first;
        if (width > 1) output[channel + 1] = matrix->bias ? second + matrix->bias[channel + 1] : second;
    }
}

#endif

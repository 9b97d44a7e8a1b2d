/* Microkernel: the portable twin of kl_gemm_float_direct.h. */
#include "kl_element.h"
#include "kl_gemm_float_direct.h"

#ifdef KL_PORTABLE_GEMM_FLOAT_DIRECT

KL_INLINE float real_weight(const void *weights, uint32_t index, uint32_t format, float scale) {
    if (format == KL_WEIGHTS_FLOAT32) return ((const float *)weights)[index];
    if (format == KL_WEIGHTS_FLOAT16) return kl_float_from_half(((const uint16_t *)weights)[index]);
    return (float)((const int8_t *)weights)[index] * scale;
}

KL_INLINE void store(const kl_direct_tile *tile, uint32_t pixel, uint32_t channel, float sum) {
    ((float *)tile->outputs[pixel])[channel] = tile->bias ? sum + ((const float *)tile->bias)[channel] : sum;
}

/* One channel at a time, so that the sums stay in registers and each weight is widened once. */
KL_INLINE void multiply(const kl_direct_tile *tile, uint32_t format, bool is_whole) {
    const uint32_t last = is_whole ? KL_DIRECT_FLOAT_PIXELS - 1 : 0;
    const float *inputs[] = {tile->inputs[0], tile->inputs[1 & last], tile->inputs[2 & last], tile->inputs[last]};
    uint32_t width = KL_FLOAT_BLOCK_CHANNELS;
    for (uint32_t channel = 0; channel < tile->channels; channel++) {
        while ((channel | (width - 1)) >= tile->channels) width /= 2;
        const uint32_t lane = channel & (width - 1);
        const float scale = format == KL_WEIGHTS_INT8 ? ((const float *)tile->scales)[channel * tile->scale_stride] : 1;
        uint32_t index = (channel - lane) * tile->positions + tile->first_position * width + lane, at = 0;
        float a = 0, b = 0, c = 0, d = 0;
        for (uint32_t run = 0; run < tile->runs; run++) {
            for (const uint32_t end = at + tile->run_values; at != end; at++, index += width) {
                const float weight = real_weight(tile->weights, index, format, scale);
                a += kl_rounded(inputs[0][at] * weight);
                if (is_whole)
                    b += kl_rounded(inputs[1][at] * weight), c += kl_rounded(inputs[2][at] * weight),
                        d += kl_rounded(inputs[3][at] * weight);
            }
            at += (uint32_t)((int32_t)tile->input_gap >> 2), index += tile->position_gap * width;
        }
        store(tile, 0, channel, a);
        if (is_whole) store(tile, 1, channel, b), store(tile, 2, channel, c), store(tile, 3, channel, d);
    }
}

KL_SHARED void kl_gemm_f32_direct_portable(const kl_direct_tile *tile) {
    multiply(tile, KL_WEIGHTS_FLOAT32, true);
}

KL_SHARED void kl_gemm_f32_direct_pixel_portable(const kl_direct_tile *tile) {
    multiply(tile, KL_WEIGHTS_FLOAT32, false);
}

KL_SHARED void kl_gemm_f16_direct_portable(const kl_direct_tile *tile) {
    multiply(tile, KL_WEIGHTS_FLOAT16, true);
}

KL_SHARED void kl_gemm_f16_direct_pixel_portable(const kl_direct_tile *tile) {
    multiply(tile, KL_WEIGHTS_FLOAT16, false);
}

KL_SHARED void kl_gemm_hybrid_direct_portable(const kl_direct_tile *tile) {
    multiply(tile, KL_WEIGHTS_INT8, true);
}

KL_SHARED void kl_gemm_hybrid_direct_pixel_portable(const kl_direct_tile *tile) {
    multiply(tile, KL_WEIGHTS_INT8, false);
}

#endif

/* What the general integer convolution and depthwise kernels share. */
#ifndef KL_GENERAL_LAYER_H
#define KL_GENERAL_LAYER_H

#include "kl_fixed.h"
#include "kl_weighted.h"

bool kl_general_layer_is_sound(const kl_model *model, const kl_general_layer *step, uint32_t scratch_bytes);

KL_INLINE uint32_t kl_general_input_bytes(const kl_general_layer *step) {
    return step->input_type == KL_TYPE_INT16 ? 2 : 1;
}

KL_INLINE int32_t kl_general_input(const void *input, uint32_t index, uint32_t type) {
    switch (type) {
    case KL_TYPE_INT16:
        return ((const int16_t *)input)[index];
    case KL_TYPE_UINT8:
        return ((const uint8_t *)input)[index];
    default:
        return ((const int8_t *)input)[index];
    }
}

KL_INLINE const kl_general_scale *kl_general_scale_of(const kl_model *model, const kl_weighted_layer *layer,
                                                      uint32_t channel) {
    return (const kl_general_scale *)kl_constant_at(model, layer->scales) + channel * layer->scale_step;
}

KL_INLINE int64_t kl_general_bias(const kl_model *model, const kl_weighted_layer *layer, uint32_t channel) {
    const void *bias = kl_operand_at(model, layer->bias);
    if (layer->bias_bytes == 4) return ((const int32_t *)bias)[channel];
    return layer->bias_bytes ? ((const int64_t *)bias)[channel] : 0;
}

/* Adds the bias to a sum of centred products, rescales it, and stores it as element `index` of the output. */
KL_INLINE void kl_general_store(const kl_model *model, const kl_general_layer *step, const kl_general_scale *scale,
                                int64_t bias, int64_t sum, uint32_t index) {
    const int64_t total = (int64_t)((uint64_t)sum + (uint64_t)bias);
    const kl_factor factor = {scale->multiplier, scale->shift};
    const int32_t zero_point = step->output_zero_point;
    const int32_t scaled =
        step->has_wide_sums ? kl_rescale_wide(total, factor) : kl_rescale(kl_saturate_s32(total), factor);
    const int32_t value = kl_clamp(scaled, step->low - zero_point, step->high - zero_point) + zero_point;
    void *output = kl_arena_at(model, step->layer.output);
    if (step->output_bytes == 2) {
        ((int16_t *)output)[index] = (int16_t)value;
    } else {
        ((uint8_t *)output)[index] = (uint8_t)value;
    }
}

#endif

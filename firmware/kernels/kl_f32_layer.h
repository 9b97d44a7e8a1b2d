/* What the float32 convolution and depthwise kernels share. */
#ifndef KL_F32_LAYER_H
#define KL_F32_LAYER_H

#include "kl_weighted.h"

bool kl_f32_layer_is_sound(const kl_model *model, const kl_weighted_layer *layer, uint32_t scratch_bytes);

/* The real values of `count` weights of one channel, in any format but float32. They lie `step` apart from the index
 * `first` on, and are written `step` apart too. */
void kl_f32_unpack(const kl_model *model, const kl_weighted_layer *layer, uint32_t channel, uint32_t first,
                   uint32_t count, uint32_t step, float *values);

/* Null without one. It is added last, as in TFLM. */
KL_INLINE const float *kl_f32_bias(const kl_model *model, const kl_weighted_layer *layer) {
    return layer->bias_bytes ? kl_operand_at(model, layer->bias) : NULL;
}

/* NaN stays NaN. */
KL_INLINE float kl_f32_activate(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

#endif

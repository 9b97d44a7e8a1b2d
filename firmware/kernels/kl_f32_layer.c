#include "kl_f32_layer.h"
#include "kl_element.h"

KL_SHARED bool kl_f32_layer_is_sound(const kl_model *model, const kl_weighted_layer *layer, uint32_t scratch_bytes) {
    return kl_weighted_is_sound(model, layer, sizeof(float), sizeof(float), scratch_bytes) &&
           (layer->format >= KL_WEIGHTS_FLOAT16 ||
            kl_in_payload(model, layer->scales, kl_times(kl_weighted_scale_count(layer), sizeof(kl_f32_scale)), 4));
}

KL_INLINE void dequantize(const void *weights, uint32_t format, kl_f32_scale scale, uint32_t first, uint32_t end,
                          uint32_t step, float *values) {
    for (uint32_t at = 0; at != end; at += step) {
        const uint32_t centered = (uint32_t)kl_integer_weight(weights, first + at, format) - (uint32_t)scale.zero_point;
        values[at] = (float)(int32_t)centered * scale.scale;
    }
}

KL_SHARED void kl_f32_unpack(const kl_model *model, const kl_weighted_layer *layer, uint32_t channel, uint32_t first,
                             uint32_t count, uint32_t step, float *values) {
    const void *weights = kl_operand_at(model, layer->weights);
    const uint32_t end = count * step;
    if (layer->format == KL_WEIGHTS_FLOAT16) {
        const uint16_t *halves = (const uint16_t *)weights + first;
        for (uint32_t at = 0; at != end; at += step) values[at] = kl_float_from_half(halves[at]);
        return;
    }
    const kl_f32_scale *scale =
        (const kl_f32_scale *)kl_constant_at(model, layer->scales) + channel * layer->scale_step;
    if (layer->format == KL_WEIGHTS_INT8) { /* the usual format gets a loop of its own */
        dequantize(weights, KL_WEIGHTS_INT8, *scale, first, end, step, values);
    } else {
        dequantize(weights, layer->format, *scale, first, end, step, values);
    }
}

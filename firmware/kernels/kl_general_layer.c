#include "kl_general_layer.h"

KL_SHARED bool kl_general_layer_is_sound(const kl_model *model, const kl_general_layer *step, uint32_t scratch_bytes) {
    const kl_weighted_layer *layer = &step->layer;
    const uint32_t scales = kl_weighted_scale_count(layer);
    if (layer->format > KL_WEIGHTS_INT16 || (step->output_bytes != 1 && step->output_bytes != 2) ||
        !kl_weighted_is_sound(model, layer, kl_general_input_bytes(step), step->output_bytes, scratch_bytes) ||
        !kl_in_payload(model, layer->scales, kl_times(scales, sizeof(kl_general_scale)), 4)) {
        return false;
    }
    for (uint32_t channel = 0; channel < scales; channel++) {
        const kl_general_scale *scale = kl_general_scale_of(model, layer, channel);
        const kl_factor factor = {scale->multiplier, scale->shift};
        if (!kl_factor_is_sound(factor) || (step->has_wide_sums && factor.shift > KL_WIDE_SHIFT_LIMIT)) return false;
    }
    return true;
}

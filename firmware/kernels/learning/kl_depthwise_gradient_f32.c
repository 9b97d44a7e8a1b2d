/* Kernel: the gradient of the input or of the filter of a depthwise convolution. */
#include "kl_layer_gradient.h"

KL_DECLARE_KERNEL(depthwise_gradient_f32);

/* For one tap at one pixel. Of `sums` and `other`, the input's has a value for each group, and the filter's has
 * `multiplier` of them. */
KL_INLINE void add_products(float *sums, const float *other, const float *upstream, uint32_t groups,
                            uint32_t multiplier, bool is_of_filter) {
    if (multiplier == 1) {
        for (; groups >= 4; groups -= 4, sums += 4, other += 4, upstream += 4) {
            const float a = kl_rounded(upstream[0] * other[0]), b = kl_rounded(upstream[1] * other[1]);
            const float c = kl_rounded(upstream[2] * other[2]), d = kl_rounded(upstream[3] * other[3]);
            sums[0] += a, sums[1] += b, sums[2] += c, sums[3] += d;
        }
    }
    for (uint32_t group = 0, channel = 0; group < groups; group++) {
        for (uint32_t left = multiplier; left; left--, channel++) {
            sums[is_of_filter ? channel : group] +=
                kl_rounded(upstream[channel] * other[is_of_filter ? group : channel]);
        }
    }
}

KL_SHARED kl_status kl_depthwise_gradient_f32_run(kl_model *model, const void *record) {
    const kl_layer_gradient *layer = record;
    const kl_window *window = &layer->window;
    const bool is_of_filter = ((const kl_depthwise_gradient_f32_record *)record)->is_of_filter;
    const uint32_t groups = layer->groups, channels = groups * layer->channels;
    const uint32_t pixel_step = window->columns.stride * groups;
    const uint32_t sum_step = is_of_filter ? 0 : pixel_step, other_step = pixel_step - sum_step;
    const float *upstream = kl_operand_at(model, layer->upstream), *other = kl_operand_at(model, layer->other);
    float *sums = kl_clear_layer_gradient(model, layer, is_of_filter);
    for (uint32_t row = 0, tap = 0; row < window->rows.taps; row++) {
        const kl_tap_span rows = kl_tap_span_of(&window->rows, row);
        for (uint32_t column = 0; column < window->columns.taps; column++, tap += channels) {
            const kl_tap_span columns = kl_tap_span_of(&window->columns, column);
            for (uint32_t batch = 0; batch < window->batches; batch++) {
                for (uint32_t y = 0; y < rows.count; y++) {
                    const uint32_t input_row = batch * window->rows.input + rows.first_input + y * window->rows.stride;
                    const uint32_t output_row = batch * window->rows.output + rows.first_output + y;
                    const uint32_t pixel = (input_row * window->columns.input + columns.first_input) * groups;
                    uint32_t sum_at = is_of_filter ? tap : pixel, other_at = is_of_filter ? pixel : tap;
                    uint32_t at = (output_row * window->columns.output + columns.first_output) * channels;
                    for (uint32_t left = columns.count; left; left--) {
                        add_products(sums + sum_at, other + other_at, upstream + at, groups, layer->channels,
                                     is_of_filter);
                        sum_at += sum_step, other_at += other_step, at += channels;
                    }
                }
            }
        }
    }
    return KL_OK;
}

KL_SHARED bool kl_depthwise_gradient_f32_check(const kl_model *model, const void *record) {
    const kl_depthwise_gradient_f32_record *gradient = record;
    return gradient->layer.depth == 1 && kl_layer_gradient_is_sound(model, &gradient->layer, gradient->is_of_filter);
}

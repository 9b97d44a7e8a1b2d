/* Shared driver of the float32 depthwise kernels. */
#ifndef KL_DEPTHWISE_F32_DRIVER_H
#define KL_DEPTHWISE_F32_DRIVER_H

#include "kl_inner_taps.h"
#include "kl_taps_inside.h"
#include "kl_weighted_f32.h"

/* Sets `lanes` sums, 1 or 4, of adjacent channels. Each input channel serves `share` of them: 1, 2 or 4. */
KL_INLINE void kl_sum_f32_taps(float *sums, uint32_t lanes, uint32_t share, const float *input, const float *weights,
                               const kl_inner_taps *taps) {
    float a = 0.0f, b = 0.0f, c = 0.0f, d = 0.0f;
    for (uint32_t row = 0; row < taps->rows; row++) {
        const float *x = input + (taps->input + row * taps->input_row_stride);
        const float *w = weights + (taps->weight + row * taps->weight_row_stride);
        for (uint32_t left = taps->columns;; x += taps->input_column_stride, w += taps->weight_column_stride) {
            a += kl_rounded(x[0] * w[0]);
            if (lanes == 4)
                b += kl_rounded(x[1 / share] * w[1]), c += kl_rounded(x[2 / share] * w[2]),
                    d += kl_rounded(x[3 / share] * w[3]);
            if (!--left) break;
        }
    }
    sums[0] = a;
    if (lanes == 4) sums[1] = b, sums[2] = c, sums[3] = d;
}

KL_INLINE const float *kl_real_depthwise_weights(const kl_model *model, const kl_weighted_layer *layer) {
    if (layer->format == KL_WEIGHTS_FLOAT32) return kl_operand_at(model, layer->weights);
    const uint32_t channels = layer->groups * layer->channels;
    const uint32_t taps = (uint32_t)layer->window.rows.taps * layer->window.columns.taps;
    float *weights = kl_arena_at(model, layer->scratch);
    for (uint32_t at = 0; at < taps * channels; at++) kl_f32_unpack(model, layer, at % channels, at, 1, weights + at);
    return weights;
}

/* With `is_multiplied`, the depth multiplier is 2 or a multiple of 4. Otherwise only 1 is fast. */
KL_INLINE void kl_filter_f32_pixel(const kl_weighted_layer *layer, const float *input, const float *weights,
                                   const kl_inner_taps *taps, const kl_f32_finish *finish, float *output,
                                   bool is_multiplied) {
    const uint32_t multiplier = layer->channels, channels = taps->weight_column_stride;
    const uint32_t in_fours = is_multiplied || multiplier == 1 ? channels & ~3u : 0;
    for (uint32_t channel = 0; channel < in_fours; channel += 4) {
        float sums[4];
        if (!is_multiplied) {
            kl_sum_f32_taps(sums, 4, 1, input + channel, weights + channel, taps);
        } else if (multiplier == 2) {
            kl_sum_f32_taps(sums, 4, 2, input + channel / 2, weights + channel, taps);
        } else {
            kl_sum_f32_taps(sums, 4, 4, input + channel / multiplier, weights + channel, taps);
        }
        kl_f32_store_four(finish, channel, sums, output + channel);
    }
    for (uint32_t channel = in_fours; channel < channels; channel++) {
        float sum;
        kl_sum_f32_taps(&sum, 1, 1, input + channel / multiplier, weights + channel, taps);
        output[channel] = kl_f32_finish_one(finish, channel, sum);
    }
}

KL_INLINE void kl_run_f32_depthwise(kl_model *model, const kl_f32_layer *params, const float *weights,
                                    bool is_multiplied) {
    const kl_weighted_layer *layer = &params->layer;
    const kl_window *window = &layer->window;
    const uint32_t channels = layer->groups * layer->channels, row_size = window->columns.input * layer->groups;
    const float *input = kl_operand_at(model, layer->input);
    const kl_f32_finish finish = kl_f32_finish_of(model, params);
    float *output = kl_arena_at(model, layer->output);
    kl_inner_taps taps;
    taps.input_row_stride = window->rows.dilation * row_size;
    taps.input_column_stride = window->columns.dilation * layer->groups;
    taps.weight_row_stride = window->columns.taps * channels;
    taps.weight_column_stride = channels;
    for (uint32_t batch = 0; batch < window->batches; batch++, input += window->rows.input * row_size) {
        for (uint32_t y = 0; y < window->rows.output; y++) {
            const kl_taps_inside rows = kl_taps_inside_of(&window->rows, y);
            for (uint32_t x = 0; x < window->columns.output; x++, output += channels) {
                const kl_taps_inside columns = kl_taps_inside_of(&window->columns, x);
                taps.rows = columns.count ? rows.count : 0;
                taps.columns = columns.count;
                taps.input = rows.first_input * row_size + columns.first_input * layer->groups;
                taps.weight = rows.first_tap * taps.weight_row_stride + columns.first_tap * channels;
                kl_filter_f32_pixel(layer, input, weights, &taps, &finish, output, is_multiplied);
            }
        }
    }
}

KL_INLINE bool kl_f32_depthwise_is_sound(const kl_model *model, const kl_weighted_layer *layer, bool copies_weights) {
    const uint32_t copied = layer->format != KL_WEIGHTS_FLOAT32 || copies_weights ? kl_weighted_filter_size(layer) : 0;
    return layer->depth == 1 && kl_f32_layer_is_sound(model, layer, kl_times(copied, sizeof(float)));
}

#endif

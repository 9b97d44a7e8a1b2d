/* Kernel: the gradient of the input of a convolution or a dense layer. Each output pixel adds the filters, each times
 * its channel's gradient, to its own patch. */
#include "kl_add_scaled_rows.h"
#include "kl_layer_gradient.h"
#include "kl_taps_inside.h"

KL_DECLARE_KERNEL(input_gradient_f32);

/* For one row of taps of one group. `taps` and `pixels` start at the first that is inside the image. */
KL_INLINE void add_taps(const kl_layer_gradient *layer, float *pixels, const float *taps, uint32_t count,
                        const float *upstream) {
    const kl_window *window = &layer->window;
    const uint32_t depth = layer->depth, pixel_stride = window->columns.dilation * layer->groups * depth;
    const uint32_t run = pixel_stride == depth ? count : 1;
    const kl_scaled_rows shape = {run * depth, layer->channels, depth * window->rows.taps * window->columns.taps, 1};
    for (uint32_t tap = 0; tap < count; tap += run) {
        kl_add_scaled_rows(pixels + tap * pixel_stride, taps + tap * depth, upstream, &shape);
    }
}

KL_SHARED kl_status kl_input_gradient_f32_run(kl_model *model, const void *record) {
    const kl_layer_gradient *layer = record;
    const kl_window *window = &layer->window;
    const uint32_t depth = layer->depth, pixel_size = layer->groups * depth;
    const uint32_t row_size = window->columns.input * pixel_size, taps_size = window->columns.taps * depth;
    const uint32_t group_size = layer->channels * window->rows.taps * taps_size;
    const float *upstream = kl_operand_at(model, layer->upstream), *filter = kl_operand_at(model, layer->other);
    float *image = kl_clear_layer_gradient(model, layer, false);
    for (uint32_t batch = 0; batch < window->batches; batch++, image += window->rows.input * row_size) {
        for (uint32_t y = 0; y < window->rows.output; y++) {
            const kl_taps_inside rows = kl_taps_inside_of(&window->rows, y);
            for (uint32_t x = 0; x < window->columns.output; x++) {
                const kl_taps_inside columns = kl_taps_inside_of(&window->columns, x);
                for (uint32_t group = 0; group < layer->groups; group++, upstream += layer->channels) {
                    uint32_t pixel = rows.first_input * row_size + columns.first_input * pixel_size + group * depth;
                    uint32_t tap = group * group_size + rows.first_tap * taps_size + columns.first_tap * depth;
                    for (uint32_t left = columns.count ? rows.count : 0; left; left--) {
                        add_taps(layer, image + pixel, filter + tap, columns.count, upstream);
                        pixel += window->rows.dilation * row_size, tap += taps_size;
                    }
                }
            }
        }
    }
    return KL_OK;
}

KL_SHARED bool kl_input_gradient_f32_check(const kl_model *model, const void *record) {
    return kl_layer_gradient_is_sound(model, record, false);
}

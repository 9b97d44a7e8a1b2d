/* Kernel: the gradient of the filter of a convolution or a dense layer. A tap's is the sum, over the rectangle of
 * pixels for which it is inside the image, of the outer product of the gradient's channels and the input's. */
#include "kl_add_scaled_rows.h"
#include "kl_layer_gradient.h"

KL_DECLARE_KERNEL(filter_gradient_f32);

enum { BLOCK = 16, DEEP = 8 };

/* Where one group's values lie for the pixels of a rectangle. Strides count floats. */
typedef struct {
    const float *first;
    uint32_t column_stride, row_stride, batch_stride;
} pixels;

typedef struct {
    uint32_t batches, rows, columns;
} rectangle;

KL_INLINE void transpose(pixels *grid) {
    *grid = (pixels){grid->first, grid->row_stride, grid->column_stride, grid->batch_stride};
}

/* Adds `width` values of each pixel of `values`, times one value of the same pixel of `factors`. */
static KL_NOINLINE void add_rectangle(float *sums, uint32_t width, const pixels *values, uint32_t first_value,
                                      const pixels *factors, uint32_t factor, const rectangle *size) {
    const kl_scaled_rows shape = {width, size->columns, values->column_stride, factors->column_stride};
    for (uint32_t batch = 0; batch < size->batches; batch++) {
        uint32_t value_at = batch * values->batch_stride + first_value;
        uint32_t factor_at = batch * factors->batch_stride + factor;
        for (uint32_t left = size->rows; left; left--) {
            kl_add_scaled_rows(sums, values->first + value_at, factors->first + factor_at, &shape);
            value_at += values->row_stride, factor_at += factors->row_stride;
        }
    }
}

/* The sums run along the depth, as the filter does. A shallow input fills too few registers that way, so there they run
 * along the channels. */
static void add_tap(const kl_layer_gradient *layer, float *tap, uint32_t filter_size, const pixels *input,
                    const pixels *upstream, const rectangle *size) {
    const uint32_t depth = layer->depth, channels = layer->channels;
    if (depth >= DEEP || depth >= channels) {
        for (uint32_t channel = 0; channel < channels; channel++) {
            add_rectangle(tap + channel * filter_size, depth, input, 0, upstream, channel, size);
        }
        return;
    }
    for (uint32_t at = 0; at < depth; at++) {
        for (uint32_t channel = 0; channel < channels; channel += BLOCK) {
            const uint32_t width = channels - channel < BLOCK ? channels - channel : BLOCK;
            float sums[BLOCK];
            kl_memset(sums, 0, sizeof sums);
            add_rectangle(sums, width, upstream, channel, input, at, size);
            for (uint32_t lane = 0; lane < width; lane++) tap[(channel + lane) * filter_size + at] = sums[lane];
        }
    }
}

KL_SHARED kl_status kl_filter_gradient_f32_run(kl_model *model, const void *record) {
    const kl_layer_gradient *layer = record;
    const kl_window *window = &layer->window;
    const uint32_t depth = layer->depth, filter_size = depth * window->rows.taps * window->columns.taps;
    const uint32_t input_pixel = layer->groups * depth, input_row = window->columns.input * input_pixel;
    const uint32_t output_pixel = layer->groups * layer->channels, output_row = window->columns.output * output_pixel;
    const float *images = kl_operand_at(model, layer->other), *gradients = kl_operand_at(model, layer->upstream);
    pixels input = {images, window->columns.stride * input_pixel, window->rows.stride * input_row,
                    window->rows.input * input_row};
    pixels upstream = {gradients, output_pixel, output_row, window->rows.output * output_row};
    const bool is_tall = window->rows.output > window->columns.output; /* then the inner loop goes down the columns */
    if (is_tall) transpose(&input), transpose(&upstream);
    float *tap = kl_clear_layer_gradient(model, layer, true);
    for (uint32_t row = 0; row < window->rows.taps; row++) {
        const kl_tap_span rows = kl_tap_span_of(&window->rows, row);
        for (uint32_t column = 0; column < window->columns.taps; column++, tap += depth) {
            const kl_tap_span columns = kl_tap_span_of(&window->columns, column);
            const rectangle size = {window->batches, is_tall ? columns.count : rows.count,
                                    is_tall ? rows.count : columns.count};
            for (uint32_t group = 0; rows.count && columns.count && group < layer->groups; group++) {
                const uint32_t channel = group * layer->channels;
                input.first =
                    images + (rows.first_input * input_row + columns.first_input * input_pixel + group * depth);
                upstream.first =
                    gradients + (rows.first_output * output_row + columns.first_output * output_pixel + channel);
                add_tap(layer, tap + channel * filter_size, filter_size, &input, &upstream, &size);
            }
        }
    }
    return KL_OK;
}

KL_SHARED bool kl_filter_gradient_f32_check(const kl_model *model, const void *record) {
    return kl_layer_gradient_is_sound(model, record, true);
}

/* Kernel: the gradient of the input or of the filter of a depthwise convolution. One tap's sums, or its weights, stay
 * in registers for a block of channels, through the rectangle of pixels for which the tap is inside the image. */
#include "kl_layer_gradient.h"

KL_DECLARE_KERNEL(depthwise_gradient_f32);

enum { BLOCK = 4 };

/* Strides and offsets count floats. */
typedef struct {
    uint32_t rows, columns;
    uint32_t image_row, image_column, upstream_row, upstream_column;
    uint32_t inputs[BLOCK]; /* the input channel of each of the block's channels, from the first one's */
} rectangle;

/* `lanes` is 1 or BLOCK, and `b`, `c` and `d` are the inputs of the later lanes. */
KL_INLINE void add_to_taps(float *taps, const float *image, const float *upstream, const rectangle *pixels,
                           uint32_t lanes, uint32_t b, uint32_t c, uint32_t d) {
    const uint32_t image_column = pixels->image_column, upstream_column = pixels->upstream_column;
    float sum_a = 0, sum_b = 0, sum_c = 0, sum_d = 0;
    for (uint32_t row = 0; row < pixels->rows; row++) {
        const float *x = image + row * pixels->image_row, *dy = upstream + row * pixels->upstream_row;
        for (uint32_t left = pixels->columns;; x += image_column, dy += upstream_column) {
            sum_a += kl_rounded(dy[0] * x[0]);
            if (lanes == BLOCK) {
                sum_b += kl_rounded(dy[1] * x[b]), sum_c += kl_rounded(dy[2] * x[c]), sum_d += kl_rounded(dy[3] * x[d]);
            }
            if (!--left) break;
        }
    }
    taps[0] += sum_a;
    if (lanes == BLOCK) taps[1] += sum_b, taps[2] += sum_c, taps[3] += sum_d;
}

KL_INLINE void add_to_image(float *image, const float *taps, const float *upstream, const rectangle *pixels,
                            uint32_t lanes, uint32_t b, uint32_t c, uint32_t d) {
    const uint32_t image_column = pixels->image_column, upstream_column = pixels->upstream_column;
    const float tap_a = taps[0], tap_b = taps[1 % lanes], tap_c = taps[2 % lanes], tap_d = taps[3 % lanes];
    for (uint32_t row = 0; row < pixels->rows; row++) {
        float *dx = image + row * pixels->image_row;
        const float *dy = upstream + row * pixels->upstream_row;
        for (uint32_t left = pixels->columns;; dx += image_column, dy += upstream_column) {
            const float share_a = kl_rounded(dy[0] * tap_a);
            if (lanes == BLOCK) {
                const float share_b = kl_rounded(dy[1] * tap_b), share_c = kl_rounded(dy[2] * tap_c);
                const float share_d = kl_rounded(dy[3] * tap_d);
                dx[0] += share_a, dx[b] += share_b, dx[c] += share_c, dx[d] += share_d;
            } else {
                dx[0] += share_a;
            }
            if (!--left) break;
        }
    }
}

KL_INLINE void add_lanes(float *sums, const float *other, const float *upstream, const rectangle *pixels,
                         bool is_of_filter, uint32_t lanes, uint32_t b, uint32_t c, uint32_t d) {
    if (is_of_filter) {
        add_to_taps(sums, other, upstream, pixels, lanes, b, c, d);
    } else {
        add_to_image(sums, other, upstream, pixels, lanes, b, c, d);
    }
}

/* The usual multipliers, 1, 2 and multiples of 4, give constant offsets, which save registers and loads. */
static KL_NOINLINE void add_block(float *sums, const float *other, const float *upstream, const rectangle *pixels,
                                  bool is_of_filter, uint32_t lanes) {
    const uint32_t b = pixels->inputs[1], c = pixels->inputs[2], d = pixels->inputs[3];
    if (lanes == 1) {
        add_lanes(sums, other, upstream, pixels, is_of_filter, 1, 0, 0, 0);
    } else if (d == 3) {
        add_lanes(sums, other, upstream, pixels, is_of_filter, BLOCK, 1, 2, 3);
    } else if (d == 0) {
        add_lanes(sums, other, upstream, pixels, is_of_filter, BLOCK, 0, 0, 0);
    } else if (b == 0 && c == 1) {
        add_lanes(sums, other, upstream, pixels, is_of_filter, BLOCK, 0, 1, 1);
    } else {
        add_lanes(sums, other, upstream, pixels, is_of_filter, BLOCK, b, c, d);
    }
}

/* `tap` and `pixel` are the offsets of the tap in the filter, and of its first pixel in the image. */
static void add_tap(const kl_depthwise_gradient_f32_record *gradient, float *sums, const float *other, uint32_t tap,
                    uint32_t pixel, const float *upstream, rectangle *pixels) {
    const uint32_t multiplier = gradient->layer.channels, channels = gradient->layer.groups * multiplier;
    for (uint32_t channel = 0, lanes, input = 0, repeats = 0; channel < channels; channel += lanes) {
        const uint32_t first = input, in_filter = tap + channel, in_image = pixel + first;
        lanes = channels - channel < BLOCK ? 1 : BLOCK;
        for (uint32_t lane = 0; lane < lanes; lane++) {
            pixels->inputs[lane] = input - first;
            if (++repeats == multiplier) repeats = 0, input++;
        }
        add_block(sums + (gradient->is_of_filter ? in_filter : in_image),
                  other + (gradient->is_of_filter ? in_image : in_filter), upstream + channel, pixels,
                  gradient->is_of_filter, lanes);
    }
}

KL_SHARED kl_status kl_depthwise_gradient_f32_run(kl_model *model, const void *record) {
    const kl_depthwise_gradient_f32_record *gradient = record;
    const kl_layer_gradient *layer = &gradient->layer;
    const kl_window *window = &layer->window;
    const uint32_t groups = layer->groups, channels = groups * layer->channels;
    const uint32_t input_row = window->columns.input * groups, output_row = window->columns.output * channels;
    const float *upstream = kl_operand_at(model, layer->upstream), *other = kl_operand_at(model, layer->other);
    float *sums = kl_clear_layer_gradient(model, layer, gradient->is_of_filter);
    rectangle pixels = {0,        0,  window->rows.stride * input_row, window->columns.stride * groups, output_row,
                        channels, {0}};
    for (uint32_t row = 0, tap = 0; row < window->rows.taps; row++) {
        const kl_tap_span rows = kl_tap_span_of(&window->rows, row);
        for (uint32_t column = 0; column < window->columns.taps; column++, tap += channels) {
            const kl_tap_span columns = kl_tap_span_of(&window->columns, column);
            pixels.rows = rows.count, pixels.columns = columns.count;
            for (uint32_t batch = 0; rows.count && columns.count && batch < window->batches; batch++) {
                const uint32_t top = batch * window->rows.input + rows.first_input;
                const uint32_t first = (batch * window->rows.output + rows.first_output) * output_row;
                add_tap(gradient, sums, other, tap, top * input_row + columns.first_input * groups,
                        upstream + (first + columns.first_output * channels), &pixels);
            }
        }
    }
    return KL_OK;
}

KL_SHARED bool kl_depthwise_gradient_f32_check(const kl_model *model, const void *record) {
    const kl_depthwise_gradient_f32_record *gradient = record;
    return gradient->layer.depth == 1 && kl_layer_gradient_is_sound(model, &gradient->layer, gradient->is_of_filter);
}

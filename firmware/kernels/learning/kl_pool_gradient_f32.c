/* Kernel: the gradient of the input of an average pool or a max pool. */
#include "kl_element.h"
#include "kl_records_learning.h"
#include "kl_taps_inside.h"

KL_DECLARE_KERNEL(pool_gradient_f32);

/* The pixels of one window that are inside the image. Strides count floats. */
typedef struct {
    uint32_t rows, columns, row_stride, column_stride;
} patch;

KL_INLINE void share_evenly(float *sums, const patch *window, float gradient) {
    const float share = gradient / (float)(window->rows * window->columns);
    for (uint32_t row = 0; row < window->rows; row++) {
        for (uint32_t column = 0; column < window->columns; column++) {
            sums[row * window->row_stride + column * window->column_stride] += share;
        }
    }
}

/* As in the forward pass, NaN is never the greatest. */
KL_INLINE uint32_t first_maximum(const float *values, const patch *window) {
    float best = kl_float_from_bits(0xFF800000u);
    uint32_t winner = 0;
    for (uint32_t row = 0; row < window->rows; row++) {
        for (uint32_t left = window->columns, at = row * window->row_stride; left;
             left--, at += window->column_stride) {
            if (values[at] > best) best = values[at], winner = at;
        }
    }
    return winner;
}

KL_SHARED kl_status kl_pool_gradient_f32_run(kl_model *model, const void *record) {
    const kl_pool_gradient_f32_record *pool = record;
    const kl_window *window = &pool->window;
    const uint32_t channels = pool->channels, row_size = window->columns.input * channels;
    const float *upstream = kl_operand_at(model, pool->upstream);
    const float *input = pool->is_maximum ? kl_operand_at(model, pool->input) : NULL;
    float *sums = kl_arena_at(model, pool->output);
    kl_memset(sums, 0, window->batches * window->rows.input * row_size * sizeof(float));
    for (uint32_t batch = 0; batch < window->batches; batch++) {
        for (uint32_t y = 0; y < window->rows.output; y++) {
            const kl_taps_inside rows = kl_taps_inside_of(&window->rows, y);
            for (uint32_t x = 0; x < window->columns.output; x++, upstream += channels) {
                const kl_taps_inside columns = kl_taps_inside_of(&window->columns, x);
                const patch inside = {rows.count, columns.count, row_size, channels};
                uint32_t at =
                    (batch * window->rows.input + rows.first_input) * row_size + columns.first_input * channels;
                for (uint32_t channel = 0; rows.count && columns.count && channel < channels; channel++, at++) {
                    if (!input) {
                        share_evenly(sums + at, &inside, upstream[channel]);
                    } else if (kl_float_bits(upstream[channel])) {
                        sums[at + first_maximum(input + at, &inside)] += upstream[channel];
                    }
                }
            }
        }
    }
    return KL_OK;
}

KL_SHARED bool kl_pool_gradient_f32_check(const kl_model *model, const void *record) {
    const kl_pool_gradient_f32_record *pool = record;
    const kl_window *window = &pool->window;
    const uint32_t pixel_bytes = kl_times(pool->channels, sizeof(float));
    const uint32_t input_bytes = kl_times(kl_window_input_pixels(window), pixel_bytes);
    return kl_window_is_sound(window) && pixel_bytes && window->rows.dilation == 1 && window->columns.dilation == 1 &&
           kl_readable(model, pool->upstream, kl_times(kl_window_output_pixels(window), pixel_bytes), 4) &&
           (!pool->is_maximum || kl_readable(model, pool->input, input_bytes, 4)) &&
           kl_in_arena(model, pool->output, input_bytes, 4);
}

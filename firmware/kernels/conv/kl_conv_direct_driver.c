/* Shared code: the walk of a direct convolution over its output pixels.
 *
 * A pixel whose filter passes the left or right edge is computed by itself. The others wait until they fill a tile, or
 * until a row has other taps inside the image. */
#include "kl_conv_direct_driver.h"

typedef struct {
    kl_direct_tile tile;
    uint32_t waiting;
    kl_direct_loop *whole;
    kl_direct_loop *single;
} pixel_queue;

/* Three pixels are quicker as a tile that repeats one of them. */
static KL_NOINLINE void flush(pixel_queue *queue) {
    kl_direct_tile *tile = &queue->tile;
    if (queue->waiting == 3) {
        tile->inputs[3] = tile->inputs[2], tile->outputs[3] = tile->outputs[2];
        queue->whole(tile);
    } else {
        for (uint32_t pixel = 0; pixel < queue->waiting; pixel++) {
            tile->inputs[0] = tile->inputs[pixel], tile->outputs[0] = tile->outputs[pixel];
            queue->single(tile);
        }
    }
    queue->waiting = 0;
}

/* Narrows the tile to the taps inside the image for one pixel, and then restores it. */
static KL_NOINLINE void convolve_edge(pixel_queue *queue, const uint8_t *row, int32_t left, void *output,
                                      uint32_t value_bytes) {
    kl_direct_tile *tile = &queue->tile;
    const kl_window_axis *columns = &tile->layer->window.columns;
    const int32_t right = left + columns->taps, width = (int32_t)columns->input;
    const int32_t first = left < 0 ? 0 : left, end = right < width ? right : width;
    const uint32_t depth = tile->layer->depth, first_position = tile->first_position, run_values = tile->run_values;
    const void *waiting_input = tile->inputs[0];
    void *waiting_output = tile->outputs[0];
    tile->inputs[0] = row, tile->outputs[0] = output, tile->run_values = 0;
    if (first < end && run_values) {
        tile->inputs[0] = row + (uint32_t)first * depth * value_bytes;
        tile->first_position += (uint32_t)(first - left) * depth;
        tile->run_values = (uint32_t)(end - first) * depth;
    }
    const uint32_t skipped = run_values - tile->run_values;
    tile->position_gap = skipped, tile->input_gap += skipped * value_bytes;
    queue->single(tile);
    tile->position_gap = 0, tile->input_gap -= skipped * value_bytes;
    tile->inputs[0] = waiting_input, tile->outputs[0] = waiting_output;
    tile->first_position = first_position, tile->run_values = run_values;
}

/* Gives the tile the filter's rows that are inside the image for an output row. Returns the first input row. */
static KL_NOINLINE uint32_t begin_row(pixel_queue *queue, uint32_t output_row, uint32_t value_bytes) {
    kl_direct_tile *tile = &queue->tile;
    const kl_weighted_layer *layer = tile->layer;
    const kl_window_axis *rows = &layer->window.rows;
    int32_t top = kl_window_origin(rows, output_row);
    uint32_t first = 0, runs = rows->taps, run_values = layer->window.columns.taps * layer->depth;
    for (; runs && top < 0; runs--) first += run_values, top += rows->dilation;
    while (runs && (uint32_t)top + (runs - 1) * rows->dilation >= rows->input) runs--;
    if (runs == 0) top = 0, first = 0, runs = 1, run_values = 0;
    if (first != tile->first_position || runs != tile->runs || run_values != tile->run_values) {
        flush(queue);
        tile->first_position = first, tile->runs = runs, tile->run_values = run_values;
        tile->input_gap = (rows->dilation * layer->window.columns.input * layer->depth - run_values) * value_bytes;
    }
    return (uint32_t)top;
}

KL_SHARED uint32_t kl_convolve_directly(const kl_model *model, const kl_weighted_layer *layer, kl_direct_loop *whole,
                                        kl_direct_loop *single, uint32_t pixels, uint32_t value_bytes) {
    const kl_window *window = &layer->window;
    const kl_window_axis *columns = &window->columns;
    const uint32_t pixel_bytes = layer->depth * value_bytes, output_bytes = layer->channels * value_bytes;
    const uint32_t row_bytes = columns->input * pixel_bytes;
    const uint32_t inner_origins = columns->input < columns->taps ? 0 : columns->input - columns->taps + 1;
    const uint8_t *image = kl_operand_at(model, layer->input);
    uint8_t *output = kl_arena_at(model, layer->output);
    pixel_queue queue;
    kl_direct_tile *tile = &queue.tile;
    queue.waiting = 0, queue.whole = whole, queue.single = single;
    tile->inputs[0] = image, tile->outputs[0] = output;
    tile->first_position = tile->runs = tile->run_values = tile->position_gap = 0;
    tile->positions = (uint32_t)window->rows.taps * columns->taps * layer->depth;
    tile->channels = layer->channels;
    tile->weights = kl_operand_at(model, layer->weights);
    tile->bias = layer->bias_bytes ? kl_operand_at(model, layer->bias) : NULL;
    tile->scales = kl_operand_at(model, layer->scales);
    tile->layer = layer;
    tile->scale_stride = layer->scale_stride;
    for (uint32_t batch = 0; batch < window->batches; batch++, image += window->rows.input * row_bytes) {
        for (uint32_t output_row = 0; output_row < window->rows.output; output_row++) {
            const uint8_t *row = image + begin_row(&queue, output_row, value_bytes) * row_bytes;
            const uint8_t *end = output + columns->output * output_bytes;
            for (int32_t left = -columns->padding; output != end; left += columns->stride, output += output_bytes) {
                if ((uint32_t)left >= inner_origins) {
                    convolve_edge(&queue, row, left, output, value_bytes);
                    continue;
                }
                const uint32_t place = queue.waiting++;
                tile->inputs[place] = row + (uint32_t)left * pixel_bytes, tile->outputs[place] = output;
                if (place + 1 == pixels) {
                    queue.waiting = 0;
                    whole(tile);
                }
            }
        }
    }
    flush(&queue);
    return window->batches * window->rows.output * columns->output * layer->channels;
}

KL_SHARED KL_COLD bool kl_direct_layer_is_sound(const kl_model *model, const kl_weighted_layer *layer,
                                                uint32_t value_bytes, uint32_t position_bytes) {
    const kl_window *window = &layer->window;
    if (!kl_window_is_sound(window) || !layer->depth || !layer->channels || layer->scale_stride > 1) return false;
    const uint32_t positions = kl_times(kl_times(window->rows.taps, window->columns.taps), layer->depth);
    const uint32_t input = kl_times(kl_window_input_pixels(window), kl_times(layer->depth, value_bytes));
    const uint32_t output = kl_times(kl_window_output_pixels(window), kl_times(layer->channels, value_bytes));
    return kl_readable(model, layer->input, input, value_bytes) &&
           kl_in_arena(model, layer->output, output, value_bytes) &&
           kl_readable(model, layer->weights, kl_times(positions, position_bytes), 4) &&
           kl_readable(model, layer->scales, 0, 4) &&
           (layer->bias_bytes == 0 ||
            ((layer->bias_bytes == 4 || layer->bias_bytes == 8) &&
             kl_readable(model, layer->bias, kl_times(layer->channels, layer->bias_bytes), layer->bias_bytes)));
}

/* Shared code: what the gradients of convolutions have in common. */
#include "kl_layer_gradient.h"

KL_SHARED kl_tap_span kl_tap_span_of(const kl_window_axis *axis, uint32_t tap) {
    const int32_t offset = (int32_t)(tap * axis->dilation);
    uint32_t first = 0, stop = axis->output;
    while (first < stop && kl_window_origin(axis, first) + offset < 0) first++;
    while (first < stop && kl_window_origin(axis, stop - 1) + offset >= (int32_t)axis->input) stop--;
    return (kl_tap_span){stop - first, first, (uint32_t)(kl_window_origin(axis, first) + offset)};
}

/* Of the filter, or of the input. */
static uint32_t operand_bytes(const kl_layer_gradient *layer, bool is_filter) {
    const kl_window *window = &layer->window;
    const uint32_t taps = (uint32_t)window->rows.taps * window->columns.taps;
    const uint32_t positions = is_filter ? kl_times(taps, layer->channels) : kl_window_input_pixels(window);
    return kl_times(positions, kl_times(kl_times(layer->groups, layer->depth), sizeof(float)));
}

KL_SHARED float *kl_clear_layer_gradient(const kl_model *model, const kl_layer_gradient *layer, bool is_of_filter) {
    return kl_memset(kl_arena_at(model, layer->output), 0, operand_bytes(layer, is_of_filter));
}

KL_SHARED KL_COLD bool kl_layer_gradient_is_sound(const kl_model *model, const kl_layer_gradient *layer,
                                                  bool is_of_filter) {
    const uint32_t pixel_bytes = kl_times(kl_times(layer->groups, layer->channels), sizeof(float));
    return kl_window_is_sound(&layer->window) && pixel_bytes && layer->depth &&
           kl_readable(model, layer->upstream, kl_times(kl_window_output_pixels(&layer->window), pixel_bytes), 4) &&
           kl_readable(model, layer->other, operand_bytes(layer, !is_of_filter), 4) &&
           kl_in_arena(model, layer->output, operand_bytes(layer, is_of_filter), 4);
}

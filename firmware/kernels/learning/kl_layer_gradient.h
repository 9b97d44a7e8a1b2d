/* Shared code: what the gradients of convolutions have in common. */
#ifndef KL_LAYER_GRADIENT_H
#define KL_LAYER_GRADIENT_H

#include "kl_records_learning.h"
#include "kl_window.h"

/* The outputs for which one tap reads the input and not the padding, along one axis. */
typedef struct {
    uint32_t count;
    uint32_t first_output;
    uint32_t first_input;
} kl_tap_span;

kl_tap_span kl_tap_span_of(const kl_window_axis *axis, uint32_t tap);

/* Sets the output to zeros, and returns it. */
float *kl_clear_layer_gradient(const kl_model *model, const kl_layer_gradient *layer, bool is_of_filter);

bool kl_layer_gradient_is_sound(const kl_model *model, const kl_layer_gradient *layer, bool is_of_filter);

#endif

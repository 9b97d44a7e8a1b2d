/* The C of moving_median.py. Its state is int16_t[window][channels], with the oldest readings first. */
#include "kl_plugin.h"

static kl_status moving_median(const kl_plugin_call *call) {
    const uint32_t window = *(const uint32_t *)call->parameters;
    const uint32_t row_bytes = call->input_tensors[0].bytes, channels = row_bytes / 2;
    int16_t *history = call->state, *sorted = call->scratch, *medians = call->outputs[0];
    kl_memmove(history, history + channels, call->state_bytes - row_bytes);
    kl_memcpy(history + (window - 1) * channels, call->inputs[0], row_bytes);
    for (uint32_t channel = 0; channel < channels; channel++) {
        for (uint32_t count = 0; count < window; count++) {
            const int16_t reading = history[count * channels + channel];
            uint32_t at = count;
            for (; at > 0 && sorted[at - 1] > reading; at--) sorted[at] = sorted[at - 1];
            sorted[at] = reading;
        }
        medians[channel] = sorted[window / 2];
    }
    return KL_OK;
}

/* All that the function above assumes. The loader asks this of every payload. */
static bool moving_median_fits(const kl_plugin_call *call) {
    if (call->input_count != 1 || call->output_count != 1 || call->parameter_bytes != sizeof(uint32_t)) return false;
    const uint64_t window = *(const uint32_t *)call->parameters;
    const kl_tensor *input = call->input_tensors, *output = call->output_tensors;
    return input->type == KL_TYPE_INT16 && output->type == KL_TYPE_INT16 && output->bytes == input->bytes &&
           window > 0 && call->scratch_bytes >= 2 * window && call->state_bytes == window * input->bytes;
}

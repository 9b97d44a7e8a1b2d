/* Runtime: what the C of a plugin is given, and the step that calls it. */
#ifndef KL_PLUGIN_H
#define KL_PLUGIN_H

#include "kl_kernel.h"
#include "kl_records_plugin.h"

/* Outputs, scratch and state overlap nothing else. A tensor is aligned for its type, and the rest to KL_ALIGNMENT. */
typedef struct {
    uint32_t input_count;
    uint32_t output_count;
    const kl_tensor *input_tensors; /* each one's type, shape, bytes, scale and zero point */
    const kl_tensor *output_tensors;
    const void *parameters;
    uint32_t parameter_bytes;
    uint32_t scratch_bytes;
    uint32_t state_bytes;
    /* The pointers from here on are null in a check. */
    const void *inputs[KL_PLUGIN_MOST_TENSORS];
    void *outputs[KL_PLUGIN_MOST_TENSORS];
    void *scratch; /* holds anything at first */
    void *state;   /* lasts from call to call; a reset restores it */
} kl_plugin_call;

/* Computes the outputs. Any status but KL_OK, such as KL_ERROR_PLUGIN, stops the invocation. */
typedef kl_status kl_plugin_function(const kl_plugin_call *call);

/* Called by the loader: whether the function stays within these sizes, whatever the data and the state hold. */
typedef bool kl_plugin_predicate(const kl_plugin_call *call);

/* The entries of a kernel table call these. */
kl_status kl_plugin_run(kl_model *model, const void *record, kl_plugin_function *function);
bool kl_plugin_check(const kl_model *model, const void *record, const char *name, kl_plugin_predicate *accepts);

/* The parts of those two that are the same for every plugin. */
void kl_plugin_bind(kl_model *model, const void *record, kl_plugin_call *call);
bool kl_plugin_is_sound(const kl_model *model, const void *record);

#endif

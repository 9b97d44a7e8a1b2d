/* Runtime: checks the record of a plugin's step, and turns it into a call. */
#include "kl_plugin.h"

#include "kl_bounds.h"
#include "kl_types.h"

static void describe(const kl_model *model, const kl_plugin_record *params, kl_plugin_call *call) {
    kl_memset(call, 0, sizeof *call);
    call->input_count = params->input_count;
    call->output_count = params->output_count;
    call->input_tensors = kl_constant_at(model, params->tensors);
    call->output_tensors = call->input_tensors + params->input_count;
    if (params->parameters.bytes) call->parameters = kl_constant_at(model, params->parameters.start);
    call->parameter_bytes = params->parameters.bytes;
    call->scratch_bytes = params->scratch.bytes;
    call->state_bytes = params->state.bytes;
}

KL_SHARED void kl_plugin_bind(kl_model *model, const void *record, kl_plugin_call *call) {
    const kl_plugin_record *params = record;
    describe(model, params, call);
    for (uint32_t at = 0; at < call->input_count; at++) call->inputs[at] = kl_operand_at(model, params->inputs[at]);
    for (uint32_t at = 0; at < call->output_count; at++) call->outputs[at] = kl_arena_at(model, params->outputs[at]);
    if (call->scratch_bytes) call->scratch = kl_arena_at(model, params->scratch.start);
    if (call->state_bytes) call->state = kl_arena_at(model, params->state.start);
}

KL_SHARED kl_status kl_plugin_run(kl_model *model, const void *record, kl_plugin_function *function) {
    kl_plugin_call call;
    kl_plugin_bind(model, record, &call);
    return function(&call);
}

/* The width of an element, or 0 if the tensor's shape and its size disagree. */
static uint32_t sound_width(const kl_tensor *tensor) {
    const uint32_t width = kl_type_bytes(tensor->type);
    if (tensor->rank > KL_MAX_RANK) return 0;
    uint32_t bytes = width;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) bytes = kl_times(bytes, tensor->shape[axis]);
    return bytes && bytes == tensor->bytes ? width : 0;
}

/* Adds a range that is written to the list of all those before it, none of which it may overlap. */
static bool claim(const kl_model *model, kl_plugin_bytes *ranges, uint32_t *count, kl_plugin_bytes range,
                  uint32_t alignment) {
    if (!alignment || !kl_in_arena(model, range.start, range.bytes, alignment)) return false;
    for (uint32_t at = 0; at < *count; at++) {
        if (!kl_disjoint(range.start, range.bytes, ranges[at].start, ranges[at].bytes)) return false;
    }
    ranges[(*count)++] = range;
    return true;
}

KL_SHARED KL_COLD bool kl_plugin_is_sound(const kl_model *model, const void *record) {
    const kl_plugin_record *params = record;
    const uint32_t inputs = params->input_count, outputs = params->output_count;
    if (inputs > KL_PLUGIN_MOST_TENSORS || outputs > KL_PLUGIN_MOST_TENSORS) return false;
    if (!kl_in_payload(model, params->tensors, (inputs + outputs) * (uint32_t)sizeof(kl_tensor), 4)) return false;
    const kl_tensor *tensor = kl_constant_at(model, params->tensors);
    kl_plugin_bytes ranges[2 * KL_PLUGIN_MOST_TENSORS + 2];
    uint32_t count = 0;
    for (uint32_t at = 0; at < inputs; at++, tensor++) {
        const uint32_t width = sound_width(tensor);
        if (!width || !kl_readable(model, params->inputs[at], tensor->bytes, width)) return false;
        ranges[count++] = (kl_plugin_bytes){params->inputs[at], tensor->bytes};
    }
    for (uint32_t at = 0; at < outputs; at++, tensor++) {
        const kl_plugin_bytes range = {params->outputs[at], tensor->bytes};
        if (!claim(model, ranges, &count, range, sound_width(tensor))) return false;
    }
    const kl_plugin_bytes parameters = params->parameters;
    return kl_in_payload(model, params->name.start, params->name.bytes, 1) &&
           (!parameters.bytes || kl_in_payload(model, parameters.start, parameters.bytes, KL_ALIGNMENT)) &&
           (!params->scratch.bytes || claim(model, ranges, &count, params->scratch, KL_ALIGNMENT)) &&
           (!params->state.bytes || claim(model, ranges, &count, params->state, KL_ALIGNMENT));
}

KL_SHARED KL_COLD bool kl_plugin_check(const kl_model *model, const void *record, const char *name,
                                       kl_plugin_predicate *accepts) {
    const kl_plugin_record *params = record;
    if (!kl_plugin_is_sound(model, record)) return false;
    const char *wanted = kl_constant_at(model, params->name.start);
    for (uint32_t at = 0; at < params->name.bytes; at++, name++) {
        if (!*name || *name != wanted[at]) return false;
    }
    kl_plugin_call call;
    describe(model, params, &call);
    return !*name && accepts(&call);
}

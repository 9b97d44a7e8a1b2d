/* Runtime: loads a trusted payload and runs its steps. */
#include "kl_model.h"

#include "kl_regions.h"

KL_SHARED kl_status kl_check_header(const void *payload, size_t payload_bytes) {
    if (!kl_is_aligned(payload)) return KL_ERROR_ALIGNMENT;
    const kl_header *header = payload;
    if (payload_bytes < sizeof *header || header->magic != KL_MAGIC) return KL_ERROR_NOT_A_PAYLOAD;
    if (header->version != KL_FORMAT_VERSION && !kl_has_layout(header)) return KL_ERROR_VERSION;
    if (header->payload_bytes < sizeof *header || header->payload_bytes > payload_bytes) return KL_ERROR_NOT_A_PAYLOAD;
    return KL_OK;
}

KL_SHARED kl_status kl_model_load_trusted(kl_model *model, const void *payload, size_t payload_bytes, void *arena,
                                          size_t arena_bytes, const kl_kernel *kernels) {
    model->header = NULL;
    const kl_status status = kl_check_header(payload, payload_bytes);
    if (status != KL_OK) return status;
    if (!kl_is_aligned(arena)) return KL_ERROR_ALIGNMENT;
    const kl_header *header = payload;
    if (arena_bytes < header->arena_bytes) return KL_ERROR_ARENA_SIZE;
    model->header = header;
    model->arena = arena;
    model->kernels = kernels;
#if KL_FORMAT_2
    model->spans[0] = (kl_span){0, arena};
    const kl_status reset = kl_model_reload(model);
#else
    const kl_status reset = kl_model_reset(model);
#endif
    if (reset != KL_OK) model->header = NULL;
    return reset;
}

KL_SHARED kl_status kl_model_run_until(kl_model *model, uint32_t stop) {
    const kl_header *header = model->header;
    if (!header) return KL_ERROR_NOT_READY;
#if KL_FORMAT_2
    if (stop > model->stop_step) stop = model->stop_step;
#else
    if (stop > header->step_count) stop = header->step_count;
#endif
    const kl_step *const steps = kl_steps(header);
    for (uint32_t index; (index = model->next_step) < stop;) {
        const kl_step *step = steps + index;
        const kl_kernel *kernel = kl_find_kernel(model->kernels, step->kernel);
        if (!kernel->run) return KL_ERROR_MISSING_KERNEL;
        model->next_step = index + 1;
        const kl_status status = kernel->run(model, (const uint8_t *)header + step->record);
        if (status != KL_OK) {
            model->next_step--; /* a step that fails has not jumped */
            return status;
        }
    }
    return KL_OK;
}

KL_INLINE kl_status begin(kl_model *model, unsigned entry) {
    if (!model->header) return KL_ERROR_NOT_READY;
    if (entry >= kl_entry_count(model->header)) return KL_ERROR_ENTRY;
    model->next_step = kl_entry_at(model->header, entry).first;
    model->jumps_left = model->header->max_jumps;
#if KL_FORMAT_2
    model->stop_step = kl_entry_at(model->header, entry).stop;
#endif
    return KL_OK;
}

KL_SHARED kl_status kl_model_begin(kl_model *model) {
    return begin(model, 0);
}

KL_INLINE kl_status run_reset_steps(kl_model *model, bool is_load) {
    const kl_status status = kl_model_begin(model);
    if (status != KL_OK) return status;
    model->next_step = !is_load && kl_has_layout(model->header) ? kl_layout_of(model->header)->load_steps : 0;
    return kl_model_run_until(model, model->header->reset_steps);
}

KL_SHARED kl_status kl_model_reset(kl_model *model) {
    return run_reset_steps(model, false);
}

KL_SHARED kl_status kl_model_invoke(kl_model *model) {
    const kl_status status = kl_model_begin(model);
    return status != KL_OK ? status : kl_model_run_until(model, UINT32_MAX);
}

KL_SHARED const kl_tensor *kl_model_input_tensor(const kl_model *model, unsigned index) {
    const kl_header *header = model->header;
    return header && index < header->input_count ? kl_tensors(header) + index : NULL;
}

KL_SHARED const kl_tensor *kl_model_output_tensor(const kl_model *model, unsigned index) {
    const kl_header *header = model->header;
    return header && index < header->output_count ? kl_tensors(header) + header->input_count + index : NULL;
}

KL_SHARED void *kl_model_input(const kl_model *model, unsigned index) {
    const kl_tensor *tensor = kl_model_input_tensor(model, index);
    return tensor ? kl_arena_at(model, tensor->offset) : NULL;
}

KL_SHARED const void *kl_model_output(const kl_model *model, unsigned index) {
    const kl_tensor *tensor = kl_model_output_tensor(model, index);
    return tensor ? kl_arena_at(model, tensor->offset) : NULL;
}

#if KL_FORMAT_2

KL_SHARED kl_status kl_model_reload(kl_model *model) {
    return run_reset_steps(model, true);
}

KL_SHARED kl_status kl_model_begin_entry(kl_model *model, unsigned entry) {
    return begin(model, entry);
}

KL_SHARED kl_status kl_model_call(kl_model *model, unsigned entry) {
    const kl_status status = kl_model_begin_entry(model, entry);
    return status != KL_OK ? status : kl_model_run_until(model, UINT32_MAX);
}

KL_SHARED void *kl_model_bytes(const kl_model *model, uint32_t offset, size_t bytes) {
    const kl_header *header = model->header;
    if (!header || offset > header->arena_bytes || bytes > header->arena_bytes - offset) return NULL;
    return kl_in_one_region(header, offset, (uint32_t)bytes) ? kl_arena_at(model, offset) : NULL;
}

#endif

/* Runtime: the deep check: a payload that passes cannot make the runtime leave the payload and the arena. */
#include "kl_bounds.h"
#include "kl_crc.h"
#include "kl_model.h"
#include "kl_types.h"

static bool checksum_holds(const kl_header *header) {
    const size_t first = offsetof(kl_header, checksum) + sizeof header->checksum;
    return kl_crc32(0, (const uint8_t *)header + first, header->payload_bytes - first) == header->checksum;
}

/* An application may take a tensor's size from its shape or from `bytes`, so the two must agree. */
static bool tensor_is_sound(const kl_model *model, const kl_tensor *tensor) {
    const uint32_t width = kl_type_bytes(tensor->type);
    if (width == 0 || tensor->rank > KL_MAX_RANK) return false;
    uint32_t bytes = width;
    for (unsigned axis = 0; axis < tensor->rank; axis++) bytes = kl_times(bytes, tensor->shape[axis]);
    return bytes == tensor->bytes && kl_in_arena(model, tensor->offset, bytes, width);
}

static bool regions_are_sound(const kl_header *header) {
    const kl_layout *layout = kl_layout_of(header);
    if (layout->region_count == 0 || layout->region_count > KL_MAX_REGIONS) return false;
    uint32_t total = 0;
    for (uint32_t index = 0; index < layout->region_count; index++) {
        if (layout->region_bytes[index] % KL_ALIGNMENT) return false;
        total = kl_plus(total, layout->region_bytes[index]);
    }
    return total == header->arena_bytes;
}

/* `room` is the bytes of the payload that follow the steps. */
static bool layout_is_sound(const kl_header *header, uint32_t room) {
    const kl_layout *layout = kl_layout_of(header);
    if (room < sizeof *layout || layout->entry_count > (room - sizeof *layout) / sizeof(kl_entry)) return false;
    for (uint32_t index = 0; index < layout->entry_count; index++) {
        const kl_entry entry = kl_entry_at(header, index);
        if (entry.first < header->reset_steps || entry.stop < entry.first || entry.stop > header->step_count)
            return false;
    }
    return layout->entry_count != 0 && layout->load_steps <= header->reset_steps && regions_are_sound(header);
}

static bool directory_is_sound(const kl_model *model) {
    const kl_header *header = model->header;
    const uint32_t tensors = (uint32_t)header->input_count + header->output_count;
    const uint32_t before_steps = (uint32_t)(sizeof *header + tensors * sizeof(kl_tensor));
    if (header->payload_bytes >= KL_MAX_BYTES || header->arena_bytes >= KL_MAX_BYTES) return false;
    const uint32_t after_steps = kl_plus(before_steps, kl_times(header->step_count, sizeof(kl_step)));
    if (after_steps > header->payload_bytes) return false;
    if (kl_has_layout(header) && !layout_is_sound(header, header->payload_bytes - after_steps)) return false;
    for (uint32_t index = 0; index < tensors; index++) {
        if (!tensor_is_sound(model, kl_tensors(header) + index)) return false;
    }
    return header->reset_steps <= header->step_count;
}

static kl_status check_step(const kl_model *model, const kl_step *step) {
    const kl_kernel *kernel = kl_find_kernel(model->kernels, step->kernel);
    if (!kernel->check) return KL_ERROR_MISSING_KERNEL;
    const kl_ref record = kl_plus(KL_REF_PAYLOAD, step->record);
    const bool sound =
        kl_in_payload(model, record, kernel->record_bytes, 4) && kernel->check(model, kl_constant_at(model, record));
    return sound ? KL_OK : KL_ERROR_MALFORMED;
}

KL_SHARED KL_COLD kl_status kl_payload_check(const void *payload, size_t payload_bytes, size_t arena_bytes,
                                             const kl_kernel *kernels, uint32_t *step_at_fault) {
    if (step_at_fault) *step_at_fault = 0;
    kl_status status = kl_check_header(payload, payload_bytes);
    if (status != KL_OK) return status;
    kl_model model; /* a check reads no other field */
    model.header = payload;
    model.kernels = kernels;
    if (!checksum_holds(model.header)) return KL_ERROR_CHECKSUM;
    if (!directory_is_sound(&model)) return KL_ERROR_MALFORMED;
    if (arena_bytes < model.header->arena_bytes) return KL_ERROR_ARENA_SIZE;
    for (uint32_t index = 0; status == KL_OK && index < model.header->step_count; index++) {
        status = check_step(&model, kl_steps(model.header) + index);
        if (status != KL_OK && step_at_fault) *step_at_fault = index;
    }
    return status;
}

KL_SHARED kl_status kl_model_load(kl_model *model, const void *payload, size_t payload_bytes, void *arena,
                                  size_t arena_bytes, const kl_kernel *kernels) {
    model->header = NULL;
    const kl_status status = kl_payload_check(payload, payload_bytes, arena_bytes, kernels, &model->next_step);
    if (status != KL_OK) return status;
    return kl_model_load_trusted(model, payload, payload_bytes, arena, arena_bytes, kernels);
}

#if KL_FORMAT_2
KL_SHARED kl_status kl_model_load_regions(kl_model *model, const void *payload, size_t payload_bytes,
                                          const kl_region *regions, size_t count, const kl_kernel *kernels) {
    model->header = NULL;
    const kl_status status = kl_payload_check(payload, payload_bytes, SIZE_MAX, kernels, &model->next_step);
    if (status != KL_OK) return status;
    return kl_model_load_regions_trusted(model, payload, payload_bytes, regions, count, kernels);
}
#endif

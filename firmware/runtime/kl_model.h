/* Runtime: access to the parts of a payload, for the loader and the step loop. */
#ifndef KL_MODEL_H
#define KL_MODEL_H

#include "kl_kernel.h"

KL_INLINE const kl_tensor *kl_tensors(const kl_header *header) {
    return (const kl_tensor *)(header + 1);
}

KL_INLINE const kl_step *kl_steps(const kl_header *header) {
    return (const kl_step *)(kl_tensors(header) + header->input_count + header->output_count);
}

/* In a build for format 1 alone this is a constant, so the code that depends on it takes no flash. */
KL_INLINE bool kl_has_layout(const kl_header *header) {
    return KL_FORMAT_2 && header->version == KL_FORMAT_WITH_LAYOUT;
}

KL_INLINE const kl_layout *kl_layout_of(const kl_header *header) {
    return (const kl_layout *)(kl_steps(header) + header->step_count);
}

KL_INLINE uint32_t kl_entry_count(const kl_header *header) {
    return kl_has_layout(header) ? kl_layout_of(header)->entry_count : 1;
}

KL_INLINE kl_entry kl_entry_at(const kl_header *header, uint32_t index) {
    if (kl_has_layout(header)) return ((const kl_entry *)(kl_layout_of(header) + 1))[index];
    return (kl_entry){header->reset_steps, header->step_count};
}

KL_INLINE bool kl_is_aligned(const void *address) {
    return address && (uintptr_t)address % KL_ALIGNMENT == 0;
}

/* The table's end entry if there is no such kernel. */
KL_INLINE const kl_kernel *kl_find_kernel(const kl_kernel *table, uint32_t id) {
    while (table->id != id && table->run) table++;
    return table;
}

kl_status kl_check_header(const void *payload, size_t payload_bytes);

#endif

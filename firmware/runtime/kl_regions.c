/* Runtime: loads a trusted payload whose regions lie apart. */
#include "kl_regions.h"

#if KL_FORMAT_2

static bool overlap(const void *a, uint32_t a_bytes, const void *b, uint32_t b_bytes) {
    return b_bytes && ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

static kl_status check_region(const kl_header *header, const kl_region *regions, uint32_t index) {
    const uint32_t bytes = kl_region_bytes(header, index);
    if (bytes == 0) return KL_OK;
    if (!kl_is_aligned(regions[index].memory)) return KL_ERROR_ALIGNMENT;
    if (regions[index].bytes < bytes) return KL_ERROR_ARENA_SIZE;
    for (uint32_t other = 0; other < index; other++) {
        if (overlap(regions[index].memory, bytes, regions[other].memory, kl_region_bytes(header, other))) {
            return KL_ERROR_REGIONS;
        }
    }
    return KL_OK;
}

KL_SHARED KL_COLD kl_status kl_model_load_regions_trusted(kl_model *model, const void *payload, size_t payload_bytes,
                                                          const kl_region *regions, size_t count,
                                                          const kl_kernel *kernels) {
    model->header = NULL;
    kl_status status = kl_check_header(payload, payload_bytes);
    if (status != KL_OK) return status;
    const kl_header *header = payload;
    if (!regions || count != kl_region_count(header)) return KL_ERROR_REGIONS;
    /* An arena of no bytes still needs an address. */
    model->spans[0] = (kl_span){0, (uint8_t *)model};
    kl_span *span = model->spans;
    for (uint32_t index = (uint32_t)count, start = header->arena_bytes; index--;) {
        if ((status = check_region(header, regions, index)) != KL_OK) return status;
        const uint32_t bytes = kl_region_bytes(header, index);
        start -= bytes;
        if (bytes) *span++ = (kl_span){start, regions[index].memory};
    }
    model->header = header;
    model->arena = NULL;
    model->kernels = kernels;
    if ((status = kl_model_reload(model)) != KL_OK) model->header = NULL;
    return status;
}

#endif

#include "kl_banks.h"

#include "kl_regions.h"

#if KL_FORMAT_2

static bool has_bank(const kl_header *header, const kl_region *banks, uint32_t index) {
    return kl_has_layout(header) && banks && banks[index].memory;
}

KL_SHARED KL_COLD kl_status kl_banks_check(const void *payload, size_t payload_bytes, size_t arena_bytes,
                                           const kl_region *banks, const kl_kernel *kernels, uint32_t *step_at_fault) {
    const kl_status status = kl_payload_check(payload, payload_bytes, SIZE_MAX, kernels, step_at_fault);
    if (status != KL_OK) return status;
    uint32_t in_arena = 0;
    for (uint32_t index = 0; index < kl_region_count(payload); index++) {
        const uint32_t bytes = kl_region_bytes(payload, index);
        if (!has_bank(payload, banks, index)) {
            in_arena += bytes;
        } else if (banks[index].bytes < bytes) {
            return KL_ERROR_ARENA_SIZE;
        }
    }
    return in_arena <= arena_bytes ? KL_OK : KL_ERROR_ARENA_SIZE;
}

/* The last region comes first in the arena. So `verify` on a board with one RAM still shows that no step relies on one
 * region following another. */
KL_SHARED KL_COLD kl_status kl_banks_load(kl_model *model, const kl_header *payload, void *arena,
                                          const kl_region *banks, const kl_kernel *kernels) {
    kl_region regions[KL_MAX_REGIONS];
    uint8_t *unused = arena;
    for (uint32_t index = kl_region_count(payload); index--;) {
        const uint32_t bytes = kl_region_bytes(payload, index);
        if (has_bank(payload, banks, index)) {
            regions[index] = banks[index];
        } else {
            regions[index] = (kl_region){unused, bytes};
            if (bytes) unused += bytes;
        }
    }
    return kl_model_load_regions_trusted(model, payload, payload->payload_bytes, regions, kl_region_count(payload),
                                         kernels);
}

#endif

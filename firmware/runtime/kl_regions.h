/* Runtime: the regions that make up an arena. That of a format 1 payload is one region. */
#ifndef KL_REGIONS_H
#define KL_REGIONS_H

#include "kl_model.h"

KL_INLINE uint32_t kl_region_count(const kl_header *header) {
    return kl_has_layout(header) ? kl_layout_of(header)->region_count : 1;
}

KL_INLINE uint32_t kl_region_bytes(const kl_header *header, uint32_t index) {
    return kl_has_layout(header) ? kl_layout_of(header)->region_bytes[index] : header->arena_bytes;
}

/* Whether a range that lies in the arena also stays in the region where it starts. */
KL_INLINE bool kl_in_one_region(const kl_header *header, uint32_t offset, uint32_t bytes) {
    if (!kl_has_layout(header)) return true;
    for (uint32_t index = 0, stop = 0; index < kl_region_count(header); index++) {
        stop += kl_region_bytes(header, index);
        if (offset < stop) return bytes <= stop - offset;
    }
    return true;
}

#endif

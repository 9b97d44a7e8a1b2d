/* Runtime: the sizes of element types. */
#ifndef KL_TYPES_H
#define KL_TYPES_H

#include "kl_kernel.h"

/* The width of a KL_TYPE_*, or 0 if there is no such type. */
KL_INLINE uint32_t kl_type_bytes(uint32_t type) {
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 4, 4, 8, 2, 4, 8, 8, 8};
    return type < sizeof widths ? widths[type] : 0;
}

#endif

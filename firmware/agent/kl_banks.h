/* Finds memory for each region of a payload that is not known when the firmware is built.
 *
 * `banks` is null, or has KL_MAX_REGIONS entries. Region i of a format 2 payload goes into banks[i] or, if that has no
 * memory, into a part of the arena. A format 1 payload always goes into the arena. */
#ifndef KL_BANKS_H
#define KL_BANKS_H

#include "kernlet.h"

#if KL_FORMAT_2

/* As kl_payload_check. */
kl_status kl_banks_check(const void *payload, size_t payload_bytes, size_t arena_bytes, const kl_region *banks,
                         const kl_kernel *kernels, uint32_t *step_at_fault);

/* For a payload that has passed kl_banks_check with this arena's size and these banks. */
kl_status kl_banks_load(kl_model *model, const kl_header *payload, void *arena, const kl_region *banks,
                        const kl_kernel *kernels);

#endif

#endif

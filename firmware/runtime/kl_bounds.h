/* Runtime: the helpers of a kernel's load-time check. A check can read the payload, but never the arena. */
#ifndef KL_BOUNDS_H
#define KL_BOUNDS_H

#include "kl_kernel.h"

/* Sizes saturate at UINT32_MAX, which is too large for any range below, so an overflow fails the check. */
uint32_t kl_times(uint32_t a, uint32_t b);
uint32_t kl_plus(uint32_t a, uint32_t b);

/* Whether `bytes` bytes at `ref` lie in one region of the arena, in the payload, or in either, at a multiple of
 * `alignment`. Regions lie apart, so reach each range from its own ref, and never from that of another. Values that
 * control a kernel, such as shifts and offsets, must be in the payload, because any step may write the arena. */
bool kl_in_arena(const kl_model *model, kl_ref ref, uint32_t bytes, uint32_t alignment);
bool kl_in_payload(const kl_model *model, kl_ref ref, uint32_t bytes, uint32_t alignment);
bool kl_readable(const kl_model *model, kl_ref ref, uint32_t bytes, uint32_t alignment);

/* Whether two ranges do not overlap, which kl_memcpy and restrict require. Both must have passed the checks above. */
bool kl_disjoint(kl_ref a, uint32_t a_bytes, kl_ref b, uint32_t b_bytes);

/* The bytes that strided access reaches, around its first element. Start from {0, bytes of one element}. */
typedef struct {
    uint32_t below;
    uint32_t above;
} kl_reach;

/* Widens the reach by an axis of `count` positions, `stride` bytes apart. A count of 0 makes the check fail. */
void kl_reach_along(kl_reach *reach, uint32_t count, int32_t stride);
bool kl_reach_in_arena(const kl_model *model, kl_ref first, const kl_reach *reach, uint32_t alignment);
bool kl_reach_readable(const kl_model *model, kl_ref first, const kl_reach *reach, uint32_t alignment);

#endif

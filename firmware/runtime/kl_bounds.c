/* Runtime: the helpers of a kernel's load-time check. */
#include "kl_bounds.h"

#include "kl_regions.h"

static uint32_t saturate(uint64_t size) {
    return size > UINT32_MAX ? UINT32_MAX : (uint32_t)size;
}

KL_SHARED uint32_t kl_times(uint32_t a, uint32_t b) {
    return saturate((uint64_t)a * b);
}

KL_SHARED uint32_t kl_plus(uint32_t a, uint32_t b) {
    return saturate((uint64_t)a + b);
}

static bool within(uint32_t limit, uint32_t offset, uint32_t bytes, uint32_t alignment) {
    return offset <= limit && bytes <= limit - offset && (offset & (alignment - 1)) == 0;
}

KL_SHARED bool kl_in_arena(const kl_model *model, kl_ref ref, uint32_t bytes, uint32_t alignment) {
    return within(model->header->arena_bytes, ref, bytes, alignment) && kl_in_one_region(model->header, ref, bytes);
}

KL_SHARED bool kl_in_payload(const kl_model *model, kl_ref ref, uint32_t bytes, uint32_t alignment) {
    return within(model->header->payload_bytes, ref - KL_REF_PAYLOAD, bytes, alignment);
}

KL_SHARED bool kl_readable(const kl_model *model, kl_ref ref, uint32_t bytes, uint32_t alignment) {
    return kl_in_arena(model, ref, bytes, alignment) || kl_in_payload(model, ref, bytes, alignment);
}

KL_SHARED bool kl_disjoint(kl_ref a, uint32_t a_bytes, kl_ref b, uint32_t b_bytes) {
    return a + a_bytes <= b || b + b_bytes <= a;
}

KL_SHARED void kl_reach_along(kl_reach *reach, uint32_t count, int32_t stride) {
    if (count == 0) {
        reach->above = UINT32_MAX;
    } else if (stride < 0) {
        reach->below = kl_plus(reach->below, kl_times(count - 1, 0u - (uint32_t)stride));
    } else {
        reach->above = kl_plus(reach->above, kl_times(count - 1, (uint32_t)stride));
    }
}

/* For a reach whose two ends are in the arena, or in the payload, which lies beyond every region. */
KL_INLINE bool reaches_one_region(const kl_model *model, kl_ref first, const kl_reach *reach) {
    return kl_in_one_region(model->header, first - reach->below, reach->below + reach->above);
}

KL_SHARED bool kl_reach_in_arena(const kl_model *model, kl_ref first, const kl_reach *reach, uint32_t alignment) {
    return reach->below <= first && kl_in_arena(model, first, reach->above, alignment) &&
           reaches_one_region(model, first, reach);
}

KL_SHARED bool kl_reach_readable(const kl_model *model, kl_ref first, const kl_reach *reach, uint32_t alignment) {
    return reach->below <= first % KL_REF_PAYLOAD && kl_readable(model, first, reach->above, alignment) &&
           reaches_one_region(model, first, reach);
}

/* Kernel: says whether a stride of sound completes a frame, and whether the model is due to run. */
#include "kl_bounds.h"
#include "kl_records_stream.h"

KL_DECLARE_KERNEL(count_strides);

KL_SHARED kl_status kl_count_strides_run(kl_model *model, const void *record) {
    const kl_count_strides_record *clock = record;
    kl_word *state = kl_arena_at(model, clock->count);
    uint8_t *has_frame = kl_arena_at(model, clock->has_frame), *has_result = kl_arena_at(model, clock->has_result);
    const uint32_t next = *state + 1, count = next == clock->second_result ? clock->first_result : next;
    *state = count;
    *has_frame = count >= clock->first_frame;
    *has_result = count == clock->first_result;
    return KL_OK;
}

KL_SHARED bool kl_count_strides_check(const kl_model *model, const void *record) {
    const kl_count_strides_record *clock = record;
    return kl_in_arena(model, clock->count, 4, 4) && kl_in_arena(model, clock->has_frame, 1, 1) &&
           kl_in_arena(model, clock->has_result, 1, 1);
}

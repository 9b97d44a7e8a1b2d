/* Kernels: cut streams into overlapping frames, and say when those are valid. */
#include "kl_copy_runs.h"
#include "kl_records_framing.h"

KL_DECLARE_KERNEL(frame);
KL_DECLARE_KERNEL(countdown);

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static void copy(uint8_t *to, const uint8_t *from, uint32_t bytes) {
    static const kl_copy_axis once = {1, 0, 0};
    if (bytes) kl_copy_runs(to, from, &once, bytes);
}

/* Writes one frame and remembers its step. Returns where the ring's oldest byte is then. */
static uint32_t cut_frame(const kl_frame_record *frame, uint8_t *output, const uint8_t *step, uint8_t *ring,
                          uint32_t oldest) {
    const uint32_t ring_bytes = frame->history_bytes, before_wrap = ring_bytes - oldest;
    const uint32_t recalled = least(frame->frame_bytes, ring_bytes), first_recalled = least(recalled, before_wrap);
    copy(output, ring + oldest, first_recalled);
    copy(output + first_recalled, ring, recalled - first_recalled);
    copy(output + recalled, step, frame->frame_bytes - recalled);
    const uint32_t kept = least(frame->step_bytes, ring_bytes), first_kept = least(kept, before_wrap);
    step += frame->step_bytes - kept;
    copy(ring + oldest, step, first_kept);
    copy(ring, step + first_kept, kept - first_kept);
    return kept < before_wrap ? oldest + kept : kept - before_wrap;
}

KL_SHARED kl_status kl_frame_run(kl_model *model, const void *record) {
    const kl_frame_record *frame = record;
    const uint8_t *input = kl_operand_at(model, frame->input);
    uint8_t *output = kl_arena_at(model, frame->output), *ring = kl_arena_at(model, frame->history);
    kl_word *oldest = kl_arena_at(model, frame->oldest);
    /* Any step may write the arena, so the position is not trusted. */
    const uint32_t start = least(*oldest, frame->history_bytes);
    uint32_t position = start;
    for (uint32_t rows = frame->rows; rows; rows--, ring += frame->history_bytes) {
        position = start;
        for (uint32_t left = frame->frames; left; left--, input += frame->step_bytes, output += frame->frame_bytes) {
            position = cut_frame(frame, output, input, ring, position);
        }
    }
    *oldest = position;
    return KL_OK;
}

KL_SHARED bool kl_frame_check(const kl_model *model, const void *record) {
    const kl_frame_record *frame = record;
    const uint32_t frames = kl_times(frame->rows, frame->frames);
    return frames && frame->frame_bytes && frame->frame_bytes <= kl_plus(frame->history_bytes, frame->step_bytes) &&
           kl_readable(model, frame->input, kl_times(frames, frame->step_bytes), 1) &&
           kl_in_arena(model, frame->output, kl_times(frames, frame->frame_bytes), 1) &&
           kl_in_arena(model, frame->history, kl_times(frame->rows, frame->history_bytes), 1) &&
           kl_in_arena(model, frame->oldest, 4, 4);
}

KL_SHARED kl_status kl_countdown_run(kl_model *model, const void *record) {
    const kl_countdown_record *countdown = record;
    kl_word *counter = kl_arena_at(model, countdown->counter);
    const uint32_t left = *counter;
    *counter = left ? left - 1 : countdown->restart;
    *(uint8_t *)kl_arena_at(model, countdown->output) = left == 0;
    return KL_OK;
}

KL_SHARED bool kl_countdown_check(const kl_model *model, const void *record) {
    const kl_countdown_record *countdown = record;
    return kl_in_arena(model, countdown->counter, 4, 4) && kl_in_arena(model, countdown->output, 1, 1);
}

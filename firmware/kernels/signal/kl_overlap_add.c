/* Kernels: put streams together from overlapping frames. Sums of int16 saturate. */
#include "kl_bounds.h"
#include "kl_element.h"
#include "kl_fixed.h"
#include "kl_records_framing.h"

KL_DECLARE_KERNEL(overlap_add_s16);
KL_DECLARE_KERNEL(overlap_add_f32);

/* The sums may start below `pending`, and overlap it. */
typedef void adding_loop(void *sums, const void *pending, const void *input, uint32_t count);

static void add_s16(void *sums, const void *pending, const void *input, uint32_t count) {
    kl_any_s16 *to = sums;
    for (const kl_any_s16 *a = pending, *b = input; count; count--) *to++ = (int16_t)kl_saturate_s16(*a++ + *b++);
}

static void add_f32(void *sums, const void *pending, const void *input, uint32_t count) {
    kl_any_f32 *to = sums;
    for (const kl_any_f32 *a = pending, *b = input; count; count--) *to++ = *a++ + *b++;
}

static kl_status overlap(const kl_model *model, const kl_overlap_add_record *add, uint32_t width, adding_loop *loop) {
    const uint8_t *input = kl_operand_at(model, add->input);
    uint8_t *output = kl_arena_at(model, add->output), *pending = kl_arena_at(model, add->pending);
    const uint32_t step_bytes = add->step * width, frame_bytes = add->size * width;
    for (uint32_t rows = add->rows; rows; rows--, pending += frame_bytes) {
        for (uint32_t left = add->frames; left; left--, input += frame_bytes, output += step_bytes) {
            loop(output, pending, input, add->step);
            loop(pending, pending + step_bytes, input + step_bytes, add->size - add->step);
        }
    }
    return KL_OK;
}

static KL_COLD bool is_sound(const kl_model *model, const kl_overlap_add_record *add, uint32_t width) {
    const uint32_t frames = kl_times(add->rows, add->frames), frame_bytes = kl_times(add->size, width);
    return frames && add->step && add->step <= add->size &&
           kl_readable(model, add->input, kl_times(frames, frame_bytes), width) &&
           kl_in_arena(model, add->output, kl_times(frames, kl_times(add->step, width)), width) &&
           kl_in_arena(model, add->pending, kl_times(add->rows, frame_bytes), width);
}

KL_SHARED kl_status kl_overlap_add_s16_run(kl_model *model, const void *record) {
    return overlap(model, record, sizeof(int16_t), add_s16);
}

KL_SHARED bool kl_overlap_add_s16_check(const kl_model *model, const void *record) {
    return is_sound(model, record, sizeof(int16_t));
}

KL_SHARED kl_status kl_overlap_add_f32_run(kl_model *model, const void *record) {
    return overlap(model, record, sizeof(float), add_f32);
}

KL_SHARED bool kl_overlap_add_f32_check(const kl_model *model, const void *record) {
    return is_sound(model, record, sizeof(float));
}

/* Kernels that remember a stream. */
#ifndef KL_RECORDS_FRAMING_H
#define KL_RECORDS_FRAMING_H

#include "kl_payload.h"

enum {
    KL_KERNEL_FRAME = 0x0C20,
    KL_KERNEL_COUNTDOWN = 0x0C21,
    KL_KERNEL_OVERLAP_ADD_S16 = 0x0C22,
    KL_KERNEL_OVERLAP_ADD_F32 = 0x0C23
};

/* Each row of the input is `frames` steps of a stream. A step's frame is the start of the row's history followed by
 * that step. */
typedef struct {
    kl_ref input;
    kl_ref output;
    kl_ref history; /* a ring for each row */
    kl_ref oldest;  /* a uint32: where in each ring its oldest byte is */
    uint32_t rows;
    uint32_t frames;
    uint32_t step_bytes;
    uint32_t frame_bytes;   /* at most history_bytes + step_bytes */
    uint32_t history_bytes; /* of one ring */
} kl_frame_record;
KL_ASSERT_SIZE(kl_frame_record, 36);

/* Says whether a counter has run out, and if so starts it again. */
typedef struct {
    kl_ref counter; /* a uint32: how many more calls give false */
    kl_ref output;  /* a bool */
    uint32_t restart;
} kl_countdown_record;
KL_ASSERT_SIZE(kl_countdown_record, 12);

/* Each row of the input is `frames` frames, which lie `step` elements apart in a stream. Each gives `step` sums. */
typedef struct {
    kl_ref input;
    kl_ref output;
    kl_ref pending; /* for each row, `size` sums that are not complete yet. The last `step` stay 0. */
    uint32_t rows;
    uint32_t frames;
    uint32_t step;
    uint32_t size;
} kl_overlap_add_record;
KL_ASSERT_SIZE(kl_overlap_add_record, 28);

typedef kl_overlap_add_record kl_overlap_add_s16_record;
typedef kl_overlap_add_record kl_overlap_add_f32_record;

#endif

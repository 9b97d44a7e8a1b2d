/* Kernels that move bytes without looking at them. */
#ifndef KL_RECORDS_COPY_H
#define KL_RECORDS_COPY_H

#include "kl_payload.h"

enum { KL_KERNEL_COPY = 0x0100, KL_KERNEL_FILL = 0x0101, KL_KERNEL_STRIDED_COPY = 0x0102 };

/* The two ranges may overlap. */
typedef struct {
    kl_ref input;
    kl_ref output;
    uint32_t bytes;
} kl_copy_record;
KL_ASSERT_SIZE(kl_copy_record, 12);

typedef struct {
    kl_ref output;
    uint32_t bytes;
    uint8_t pattern[8]; /* repeated from the first byte on */
} kl_fill_record;
KL_ASSERT_SIZE(kl_fill_record, 16);

typedef struct {
    uint32_t count;       /* at least 1 */
    int32_t input_stride; /* in bytes; 0 repeats and a negative one reverses */
    int32_t output_stride;
} kl_copy_axis;

/* Copies one run of bytes for each position along the axes. */
typedef struct {
    kl_ref input; /* of the first run */
    kl_ref output;
    uint32_t run_bytes;
    uint32_t rank; /* at most KL_MAX_RANK */
    kl_ref axes;   /* kl_copy_axis[rank] in the payload, innermost first */
} kl_strided_copy_record;
KL_ASSERT_SIZE(kl_strided_copy_record, 20);

#endif

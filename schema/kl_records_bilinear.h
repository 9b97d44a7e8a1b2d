/* Bilinear resizing of images that are stored row by row, with their channels innermost. */
#ifndef KL_RECORDS_BILINEAR_H
#define KL_RECORDS_BILINEAR_H

#include "kl_payload.h"

enum { KL_KERNEL_BILINEAR_INTEGER = 0x0320, KL_KERNEL_BILINEAR_F32 = 0x0321 };

enum { KL_SHARE_BITS = 10 };

/* The two inputs along an axis that one output lies between. */
typedef struct {
    uint16_t lower;
    uint16_t upper;
    uint32_t share; /* of the upper one: the bits of a float, or for integers a fraction of KL_SHARE_BITS bits */
} kl_blend;
KL_ASSERT_SIZE(kl_blend, 8);

typedef struct {
    uint16_t input;
    uint16_t output;
    kl_ref blends; /* kl_blend[output] in the payload */
} kl_bilinear_axis;

typedef struct {
    kl_ref input;
    kl_ref output;
    uint32_t batches;
    kl_bilinear_axis rows;
    kl_bilinear_axis columns;
    uint32_t channels;
    uint32_t type; /* KL_TYPE_* */
} kl_bilinear_integer_record;
KL_ASSERT_SIZE(kl_bilinear_integer_record, 36);

typedef kl_bilinear_integer_record kl_bilinear_f32_record;

#endif

/* Float and int16 layers whose weights are packed in reading order. They need no scratch.
 *
 * A filter is cut into blocks of channels. A block has a weight for each of its channels at the first position of the
 * patch, then at the second, and so on. */
#ifndef KL_RECORDS_DIRECT_H
#define KL_RECORDS_DIRECT_H

#include "kl_records_weighted.h"

enum {
    KL_KERNEL_DENSE_F32 = 0x0440,
    KL_KERNEL_DENSE_HYBRID = 0x0441,
    KL_KERNEL_CONV_F32_DIRECT = 0x0442,
    KL_KERNEL_CONV_F16_DIRECT = 0x0443,
    KL_KERNEL_CONV_HYBRID_DIRECT = 0x0444,
    KL_KERNEL_CONV_S16_DIRECT = 0x0445
};

enum { KL_DIRECT_FLOAT_PIXELS = 4, KL_DIRECT_S16_PIXELS = 2 }; /* that share each weight that is loaded */

/* One row. The blocks have 8 channels for as long as there are that many, and then 4, 2 and 1. */
typedef struct {
    kl_ref input;
    kl_ref output;
    kl_ref weights;
    kl_ref bias;
    uint32_t depth;
    uint32_t channels;
    uint32_t has_bias;
    float low;  /* at most 0 */
    float high; /* at least 0 */
} kl_dense_f32_record;
KL_ASSERT_SIZE(kl_dense_f32_record, 36);

/* The weights have 8 bits, in the layout of kl_gemv_hybrid.h. Each sum is scaled once, before its bias is added. */
typedef struct {
    kl_dense_f32_record row;
    uint32_t rows;
    kl_ref scales;         /* floats, each 2^24 times the weights' scale */
    uint32_t scale_stride; /* 1 with a scale for each channel, and 0 with one for all */
} kl_dense_hybrid_record;
KL_ASSERT_SIZE(kl_dense_hybrid_record, 48);

/* A direct convolution reads its patches where they lie, and skips the taps in the padding. It has one group, one
 * filter for all images, and no dilation along the columns. Its `format` and `scratch` are not used. */

/* The blocks have 4 channels for as long as there are that many, and then 2 and 1. The bounds are as in
 * kl_dense_f32_record. */
typedef kl_f32_layer kl_conv_f32_direct_record;
typedef kl_f32_layer kl_conv_f16_direct_record;

/* The weights are int8 with no zero point. `scales` are floats, and one for all channels is stored 4 times. */
typedef kl_f32_layer kl_conv_hybrid_direct_record;

/* int16 in and out, with no zero points. A block is two channels, whose int8 weights share an int16: the first plus 256
 * times the second. An odd last channel is paired with zeros. */
typedef struct {
    kl_weighted_layer layer; /* `scales` are kl_factor; with wide sums, the low 16 bits of each multiplier are 0 */
    int16_t low;
    int16_t high;
    uint32_t has_wide_sums; /* chooses kl_rescale_wide over kl_rescale */
} kl_conv_s16_direct_record;
KL_ASSERT_SIZE(kl_conv_s16_direct_record, 84);

#endif

/* The backward pass and the optimisers, all in float32, and the block in which learned parameters are kept.
 *
 * `upstream` is the gradient of the forward layer's output. */
#ifndef KL_RECORDS_LEARNING_H
#define KL_RECORDS_LEARNING_H

#include "kl_records_window.h"

enum {
    KL_KERNEL_CLAMP_GRADIENT_F32 = 0x0F00,
    KL_KERNEL_INPUT_GRADIENT_F32 = 0x0F01,
    KL_KERNEL_FILTER_GRADIENT_F32 = 0x0F02,
    KL_KERNEL_DEPTHWISE_GRADIENT_F32 = 0x0F03,
    KL_KERNEL_POOL_GRADIENT_F32 = 0x0F04,
    KL_KERNEL_REQUIRE_FINITE_F32 = 0x0F05,
    KL_KERNEL_SGD_F32 = 0x0F06,
    KL_KERNEL_ADAM_F32 = 0x0F07
};

/* Passes the gradient where the clamped value lies strictly between the bounds. */
typedef struct {
    kl_ref upstream;
    kl_ref clamped;
    kl_ref output;
    uint32_t count;
    float low;  /* at most 0 */
    float high; /* at least 0 */
} kl_clamp_gradient_f32_record;
KL_ASSERT_SIZE(kl_clamp_gradient_f32_record, 24);

/* The gradient of a convolution's input or of its filter. Both are laid out as for a kl_weighted_layer. */
typedef struct {
    kl_window window;
    uint32_t groups;
    uint32_t depth;    /* input channels of each group */
    uint32_t channels; /* output channels of each group */
    kl_ref upstream;
    kl_ref other; /* the filter for the gradient of the input, and the input for that of the filter */
    kl_ref output;
} kl_layer_gradient;
KL_ASSERT_SIZE(kl_layer_gradient, 60);

typedef kl_layer_gradient kl_input_gradient_f32_record;
typedef kl_layer_gradient kl_filter_gradient_f32_record;

typedef struct {
    kl_layer_gradient layer; /* of depth 1 */
    uint32_t is_of_filter;
} kl_depthwise_gradient_f32_record;
KL_ASSERT_SIZE(kl_depthwise_gradient_f32_record, 64);

typedef struct {
    kl_window window;
    uint32_t channels;
    kl_ref upstream;
    kl_ref input; /* of a maximum; an average does not read it */
    kl_ref output;
    uint32_t is_maximum;
} kl_pool_gradient_f32_record;
KL_ASSERT_SIZE(kl_pool_gradient_f32_record, 56);

/* The matrix of left[row] * right[column]. A dense layer's gradient has this form, and so takes no RAM of its own.
 * Any other is one row, with a left of 1. */
typedef struct {
    kl_ref left;
    kl_ref right;
    uint32_t rows;
    uint32_t columns;
} kl_outer_product;
KL_ASSERT_SIZE(kl_outer_product, 16);

/* Gives KL_ERROR_NOT_FINITE unless the square of each element is finite, which Adam needs. */
typedef kl_outer_product kl_require_finite_f32_record;

typedef struct {
    kl_outer_product gradient;
    kl_ref parameters;
    kl_ref rate;
    kl_ref batch; /* if the size is more than 1: a float that counts the samples so far, and their gradients' sums */
    uint32_t batch_size;
} kl_update;
KL_ASSERT_SIZE(kl_update, 32);

typedef struct {
    kl_update update;
    kl_ref velocity; /* of each parameter, unless the momentum is 0 */
    float momentum;
} kl_sgd_f32_record;
KL_ASSERT_SIZE(kl_sgd_f32_record, 40);

typedef struct {
    kl_update update;
    kl_ref moments;   /* pairs of the first and the second: those of a gradient that is always 1, and then each one's */
    float first_gain; /* 1 - beta1 */
    float second_gain; /* 1 - beta2 */
    float epsilon;
} kl_adam_f32_record;
KL_ASSERT_SIZE(kl_adam_f32_record, 48);

enum { KL_PARAMETERS_MAGIC = 0x504C4E4B /* "KNLP" */ };

/* It starts a block of learned parameters, which follow as float32. */
typedef struct {
    uint32_t magic;
    uint32_t checksum; /* zlib's CRC-32 of every byte after this field */
    uint8_t model[8];  /* a digest of the source model, and of which of its tensors learn */
} kl_parameters_header;
KL_ASSERT_SIZE(kl_parameters_header, 16);

#endif

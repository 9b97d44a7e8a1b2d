/* Kernels that compute each output element from one input element. */
#ifndef KL_RECORDS_UNARY_H
#define KL_RECORDS_UNARY_H

#include "kl_payload.h"

enum {
    KL_KERNEL_LOOKUP = 0x0600,
    KL_KERNEL_LOOKUP_RISING = 0x061F,
    KL_KERNEL_FLIP_SIGN = 0x0601,
    KL_KERNEL_CAST = 0x0602,
    KL_KERNEL_QUANTIZE = 0x0603,
    KL_KERNEL_QUANTIZE_EVEN = 0x061E,
    KL_KERNEL_DEQUANTIZE = 0x0604,
    KL_KERNEL_RESCALE = 0x0605,
    KL_KERNEL_SIGMOID_S16 = 0x0606,
    KL_KERNEL_INTERPOLATE_S16 = 0x0607,
    KL_KERNEL_RSQRT_S16 = 0x0608,
    KL_KERNEL_CLAMP_F32 = 0x0609,
    KL_KERNEL_ACTIVATION_F32 = 0x060A,
    KL_KERNEL_MATH_F32 = 0x060B
};

/* Two arrays, which a kernel goes through in rising order. */
typedef struct {
    kl_ref input;
    kl_ref output;
    uint32_t count; /* of elements, at least 1 */
} kl_map;

typedef struct {
    kl_map map;
    kl_ref table; /* the output byte for each of the 256 input bytes */
} kl_lookup_record;
KL_ASSERT_SIZE(kl_lookup_record, 16);

enum { KL_RISING_SEGMENTS = 16 };

/* The 256 inputs form segments of 16. The table has the first output of each segment, as a byte. Then it has `planes`
 * halfwords for each segment, the most significant first: bit i of each is a bit of the rise from input i to the next.
 */
typedef struct {
    kl_map map;
    kl_ref table;
    uint16_t planes;
    uint16_t input_flip; /* 0x80 puts int8 inputs in rising order */
} kl_lookup_rising_record;
KL_ASSERT_SIZE(kl_lookup_rising_record, 20);

/* Inverts the top bit of each byte, which turns uint8 into int8 and back. Both arrays start at a multiple of 4. */
typedef kl_map kl_flip_sign_record;
KL_ASSERT_SIZE(kl_flip_sign_record, 12);

typedef struct {
    kl_map map;
    uint16_t input_type; /* KL_TYPE_* */
    uint16_t output_type;
} kl_cast_record;
KL_ASSERT_SIZE(kl_cast_record, 16);

/* How integers of up to 32 bits are stored, and the range that results are clamped to. */
typedef struct {
    uint32_t type; /* KL_TYPE_INT8, UINT8, INT16 or INT32 */
    int32_t zero_point;
    int32_t low; /* minus the zero point */
    int32_t high;
} kl_storage;

/* Between float32 and integers. */
typedef struct {
    kl_map map;
    kl_storage integers;
    float scale;
} kl_quantize_record;
KL_ASSERT_SIZE(kl_quantize_record, 32);
typedef kl_quantize_record kl_quantize_even_record;
typedef kl_quantize_record kl_dequantize_record;

typedef struct {
    kl_map map;
    kl_storage input;
    kl_storage output;
    kl_factor above; /* for inputs at or above the zero point; either multiplier may be negated */
    kl_factor below;
} kl_rescale_record;
KL_ASSERT_SIZE(kl_rescale_record, 60);

/* logistic or tanh of (input * multiplier / 2^shift) / 12288, in units of 2^-15. */
typedef struct {
    kl_map map;
    kl_ref table; /* uint16_t[256]: 65536 * logistic(i / 24) */
    uint16_t multiplier;
    uint8_t shift; /* at most 31 */
    uint8_t is_tanh;
} kl_sigmoid_s16_record;
KL_ASSERT_SIZE(kl_sigmoid_s16_record, 20);

enum { KL_KNOTS = 513 };

typedef struct {
    kl_map map;
    kl_ref knots; /* int16_t[KL_KNOTS]: the outputs for -32768 and for every 128th input from there */
} kl_interpolate_s16_record;
KL_ASSERT_SIZE(kl_interpolate_s16_record, 16);

typedef struct {
    kl_map map;
    int16_t input_zero_point;
    int16_t output_zero_point;
    kl_factor factor; /* from 2^20 / sqrt(input) to the output */
} kl_rsqrt_s16_record;
KL_ASSERT_SIZE(kl_rsqrt_s16_record, 24);

/* NaN stays NaN. */
typedef struct {
    kl_map map;
    float low;  /* at most 0 */
    float high; /* at least 0 */
} kl_clamp_f32_record;
KL_ASSERT_SIZE(kl_clamp_f32_record, 20);

/* Two kernels share the float functions, so that a model with a sigmoid does not link the sine. */
enum {
    KL_ACTIVATION_ELU,
    KL_ACTIVATION_EXP,
    KL_ACTIVATION_GELU,
    KL_ACTIVATION_GELU_TANH,
    KL_ACTIVATION_HARD_SWISH,
    KL_ACTIVATION_LOGISTIC,
    KL_ACTIVATION_TANH
};
enum {
    KL_MATH_ABS,
    KL_MATH_CEIL,
    KL_MATH_COS,
    KL_MATH_FLOOR,
    KL_MATH_LOG,
    KL_MATH_ROUND,
    KL_MATH_RSQRT,
    KL_MATH_SIN,
    KL_MATH_SQRT
};

typedef struct {
    kl_map map;
    uint32_t function; /* KL_ACTIVATION_* or KL_MATH_* */
} kl_activation_f32_record;
KL_ASSERT_SIZE(kl_activation_f32_record, 16);
typedef kl_activation_f32_record kl_math_f32_record;

#endif

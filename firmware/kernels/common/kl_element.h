/* Shared code: reading, writing and converting elements of any KL_TYPE_*. Every conversion is defined for every
 * value: integers wrap, floats round to nearest even, and a float becomes an integer by truncating and saturating. */
#ifndef KL_ELEMENT_H
#define KL_ELEMENT_H

#include "kl_types.h"

/* An output may overlap an input of another type. */
typedef int16_t KL_MAY_ALIAS kl_any_s16;
typedef int32_t KL_MAY_ALIAS kl_any_s32;
typedef int64_t KL_MAY_ALIAS kl_any_s64;
typedef float KL_MAY_ALIAS kl_any_f32;
typedef double KL_MAY_ALIAS kl_any_f64;

KL_INLINE bool kl_type_is_float(uint32_t type) {
    return type >= KL_TYPE_FLOAT16;
}

KL_INLINE uint32_t kl_float_bits(float value) {
    uint32_t bits;
    kl_memcpy(&bits, &value, sizeof bits);
    return bits;
}

KL_INLINE float kl_float_from_bits(uint32_t bits) {
    float value;
    kl_memcpy(&value, &bits, sizeof value);
    return value;
}

float kl_float_from_half(uint16_t half);
uint16_t kl_half_from_float(float value);

/* Rounds towards zero and clamps to [low, high]. NaN gives 0. */
int64_t kl_truncate(double value, int64_t low, int64_t high);

/* Element `index` of an aligned array of bool or of an integer type. A bool is true if its byte is not 0. */
int64_t kl_load_integer(uint32_t type, const void *array, uint32_t index);
void kl_store_integer(uint32_t type, void *array, uint32_t index, int64_t value);

/* The same for the float types. A double holds each of them exactly. The store accepts every type. */
double kl_load_real(uint32_t type, const void *array, uint32_t index);
void kl_store_real(uint32_t type, void *array, uint32_t index, double value);

/* Tests the bits, which is faster than a float comparison with or without an FPU. */
KL_INLINE bool kl_is_zero(float value) {
    return kl_float_bits(value) << 1 == 0;
}

#endif

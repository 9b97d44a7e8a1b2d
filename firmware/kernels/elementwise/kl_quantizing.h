/* What the kernels that quantise float32 share. They differ only in how a tie is rounded. */
#ifndef KL_QUANTIZING_H
#define KL_QUANTIZING_H

#include "kl_exponential.h"
#include "kl_map.h"
#include "kl_requantize.h"

/* Quantises `count` values exactly, and slowly. */
typedef void kl_quantize_by_division(const kl_quantize_record *params, const kl_any_f32 *input, void *output,
                                     uint32_t count);

enum { KL_ROUGH_ONE = 1024, KL_ROUGH_MARGIN = 2, KL_ROUGH_NEAR = 1 << 28 };

/* value * gain, to within 2 if that is below 2^20, and otherwise large and of the right sign. It is not KL_ROUGH_NEAR
 * for NaN.
 */
KL_INLINE uint32_t kl_rough_product(const kl_any_f32 *value, float gain) {
#if KL_HAS_VFP
    const float to_integer = 0x1.8p23f;
    return kl_float_bits(kl_rounded(*value * gain) + to_integer) - kl_float_bits(to_integer);
#else
    const uint32_t bits = *(const kl_word *)value, sign = 0u - (bits >> 31);
    const int32_t shift = 2 * 127 + 22 - (int32_t)(kl_float_bits(gain) >> 23) - (int32_t)(bits >> 23 & 255);
    const int32_t multiplier = (int32_t)(kl_float_bits(gain) << 8 | 1u << 31);
    const uint32_t product = (uint32_t)kl_scale_sum((int32_t)((bits & 0x7FFFFFu) | 1u << 23), multiplier);
    return shift < 0 ? 4u * KL_ROUGH_NEAR : shift > 31 ? 0 : ((product >> shift) ^ sign) - sign;
#endif
}

/* For bytes, where `gain` is KL_ROUGH_ONE / scale. Only a value beside a tie, or far outside the range, needs the
 * division. */
KL_INLINE void kl_quantize_by_product(const kl_quantize_record *params, const kl_any_f32 *input, uint8_t *output,
                                      float gain, kl_quantize_by_division *divide) {
    const uint32_t low = (uint32_t)params->integers.low, least = low + (uint32_t)params->integers.zero_point;
    const uint32_t origin = low * KL_ROUGH_ONE - KL_ROUGH_ONE / 2 - KL_ROUGH_MARGIN,
                   limit = ((uint32_t)params->integers.high - low + 1) * KL_ROUGH_ONE;
    for (const kl_any_f32 *end = input + params->map.count; input != end; input++, output++) {
        const uint32_t fixed = kl_rough_product(input, gain) - origin;
        if (fixed < limit && fixed % KL_ROUGH_ONE >= 2 * KL_ROUGH_MARGIN) {
            *output = (uint8_t)(least + fixed / KL_ROUGH_ONE);
        } else if (fixed >= limit && fixed + KL_ROUGH_NEAR < 2 * KL_ROUGH_NEAR) {
            *output = (uint8_t)(fixed < KL_ROUGH_NEAR ? least + limit / KL_ROUGH_ONE - 1 : least);
        } else {
            divide(params, input, output, 1);
        }
    }
}

KL_INLINE kl_status kl_quantize_floats(kl_model *model, const void *record, kl_quantize_by_division *divide) {
    const kl_quantize_record *params = record;
    const kl_any_f32 *input = kl_operand_at(model, params->map.input);
    void *output = kl_arena_at(model, params->map.output);
    const float gain = (float)KL_ROUGH_ONE / params->scale;
    /* With a gain from 2^-64 to 2^64, subnormals and infinities need no special care. */
    if (params->integers.type < KL_TYPE_INT16 && kl_float_bits(gain) - kl_float_bits(0x1p-64f) < 128u << 23) {
        kl_quantize_by_product(params, input, output, gain, divide);
    } else {
        divide(params, input, output, params->map.count);
    }
    return KL_OK;
}

#endif

/* Kernel: converts float32 to quantised integers. */
#include "kl_exponential.h"
#include "kl_map.h"
#include "kl_requantize.h"

KL_DECLARE_KERNEL(quantize);

/* Ties round away from zero. Adding exactly 0.5 would wrongly round the float just below 0.5 up to 1. */
KL_INLINE int32_t round_saturating(float value) {
    const uint32_t magnitude = kl_float_bits(kl_abs(value));
    if (magnitude < kl_float_bits(0x1p31f)) return (int32_t)(value + kl_with_sign_of(0x1.fffffep-2f, value));
    return value != value ? 0 : value < 0 ? INT32_MIN : INT32_MAX;
}

static KL_NOINLINE void divide(const kl_quantize_record *params, const kl_any_f32 *input, void *output,
                               uint32_t count) {
    const kl_storage integers = params->integers;
    const float scale = params->scale;
    for (uint32_t at = 0; at < count; at++) kl_store_quanta(&integers, output, at, round_saturating(input[at] / scale));
}

enum { ONE = 1024, MARGIN = 2, NEAR = 1 << 28 };

/* value * gain, to within 2 if that is below 2^20, and otherwise large and of the right sign. It is not NEAR for NaN.
 */
KL_INLINE uint32_t rough_product(const kl_any_f32 *value, float gain) {
#if KL_HAS_VFP
    const float to_integer = 0x1.8p23f;
    return kl_float_bits(kl_rounded(*value * gain) + to_integer) - kl_float_bits(to_integer);
#else
    const uint32_t bits = *(const kl_word *)value, sign = 0u - (bits >> 31);
    const int32_t shift = 2 * 127 + 22 - (int32_t)(kl_float_bits(gain) >> 23) - (int32_t)(bits >> 23 & 255);
    const int32_t multiplier = (int32_t)(kl_float_bits(gain) << 8 | 1u << 31);
    const uint32_t product = (uint32_t)kl_scale_sum((int32_t)((bits & 0x7FFFFFu) | 1u << 23), multiplier);
    return shift < 0 ? 4u * NEAR : shift > 31 ? 0 : ((product >> shift) ^ sign) - sign;
#endif
}

/* For bytes, where `gain` is ONE / scale. Only a value beside a tie, or far outside the range, needs the division. */
static void multiply(const kl_quantize_record *params, const kl_any_f32 *input, uint8_t *output, float gain) {
    const uint32_t low = (uint32_t)params->integers.low, least = low + (uint32_t)params->integers.zero_point;
    const uint32_t origin = low * ONE - ONE / 2 - MARGIN, limit = ((uint32_t)params->integers.high - low + 1) * ONE;
    for (const kl_any_f32 *end = input + params->map.count; input != end; input++, output++) {
        const uint32_t fixed = rough_product(input, gain) - origin;
        if (fixed < limit && fixed % ONE >= 2 * MARGIN) {
            *output = (uint8_t)(least + fixed / ONE);
        } else if (fixed >= limit && fixed + NEAR < 2 * NEAR) {
            *output = (uint8_t)(fixed < NEAR ? least + limit / ONE - 1 : least);
        } else {
            divide(params, input, output, 1);
        }
    }
}

KL_SHARED kl_status kl_quantize_run(kl_model *model, const void *record) {
    const kl_quantize_record *params = record;
    const kl_any_f32 *input = kl_operand_at(model, params->map.input);
    void *output = kl_arena_at(model, params->map.output);
    const float gain = (float)ONE / params->scale;
    /* With a gain from 2^-64 to 2^64, subnormals and infinities need no special care. */
    if (params->integers.type < KL_TYPE_INT16 && kl_float_bits(gain) - kl_float_bits(0x1p-64f) < 128u << 23) {
        multiply(params, input, output, gain);
    } else {
        divide(params, input, output, params->map.count);
    }
    return KL_OK;
}

KL_SHARED bool kl_quantize_check(const kl_model *model, const void *record) {
    const kl_quantize_record *params = record;
    return kl_map_is_sound(model, &params->map, sizeof(float), kl_storage_width(&params->integers));
}

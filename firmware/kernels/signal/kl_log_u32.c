/* Kernel: the scaled natural logarithms of uint32 values, as int16. */
#include "kl_bits.h"
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(log_u32);

enum { LN_2 = 45426, HALF = 0x8000, SEGMENT_BITS = 9 }; /* for 16 fractional bits */

/* The value is not 0. TFLM divides the share of a segment's slope by 65536, and not by the segment's width. */
KL_INLINE uint32_t natural_log(uint32_t value, const kl_halfword *corrections) {
    const uint32_t zeros = kl_leading_zeros(value), mantissa = value << zeros >> 15; /* from 1 to 2 */
    const kl_halfword *segment = corrections + (mantissa >> SEGMENT_BITS) % KL_LOG_SEGMENTS;
    const int32_t left = segment[0], offset = (int32_t)(mantissa % (1u << SEGMENT_BITS));
    const uint32_t binary = ((30 - zeros) << 16) + mantissa + (uint32_t)(left + ((segment[1] - left) * offset >> 16));
    const uint64_t product = kl_wide_product(binary, (uint32_t)LN_2 << 16);
    return (uint32_t)(product >> 32) + ((uint32_t)product >> 31);
}

KL_SHARED kl_status kl_log_u32_run(kl_model *model, const void *record) {
    const kl_log_u32_record *params = record;
    const kl_word *input = kl_operand_at(model, params->map.input);
    const kl_halfword *corrections = kl_constant_at(model, params->corrections);
    kl_halfword *output = kl_arena_at(model, params->map.output);
    const uint32_t shift = params->shift, scale = params->scale;
    for (const kl_word *end = input + params->map.count; input != end;) {
        const uint32_t value = *input++ << shift;
        const uint32_t result = value ? (scale * natural_log(value, corrections) + HALF) >> 16 : 0;
        *output++ = (uint16_t)kl_saturate_s16((int32_t)result);
    }
    return KL_OK;
}

KL_SHARED bool kl_log_u32_check(const kl_model *model, const void *record) {
    const kl_log_u32_record *params = record;
    return params->shift < 32 && kl_map_is_sound(model, &params->map, 4, 2) &&
           kl_in_payload(model, params->corrections, 2 * (KL_LOG_SEGMENTS + 1), 2);
}

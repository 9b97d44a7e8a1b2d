/* Kernel: the scaled natural logarithms of uint32 values, as int16. */
#include "kl_bits.h"
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(log_u32);

enum { LN_2 = 45426, HALF = 0x8000, SEGMENT_BITS = 9 }; /* for 16 fractional bits */

/* The value is not 0. TFLM divides the share of a segment's slope by 65536, and not by the segment's width. */
KL_INLINE uint32_t natural_log(uint32_t value, const kl_halfword *corrections) {
    const uint32_t zeros = kl_leading_zeros(value), fraction = value << zeros >> 15 & 0xFFFF;
    const kl_halfword *segment = corrections + (fraction >> SEGMENT_BITS);
    const int32_t correction =
        segment[0] + ((segment[1] - segment[0]) * (int32_t)(fraction % (1u << SEGMENT_BITS)) >> 16);
    const uint32_t binary = ((31 - zeros) << 16) + fraction + (uint32_t)correction;
    return (binary >> 16) * LN_2 + (((binary & 0xFFFF) * LN_2 + HALF) >> 16);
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
        *output++ = (uint16_t)(result < INT16_MAX ? result : INT16_MAX);
    }
    return KL_OK;
}

KL_SHARED bool kl_log_u32_check(const kl_model *model, const void *record) {
    const kl_log_u32_record *params = record;
    return params->shift < 32 && kl_map_is_sound(model, &params->map, 4, 2) &&
           kl_in_payload(model, params->corrections, 2 * (KL_LOG_SEGMENTS + 1), 2);
}

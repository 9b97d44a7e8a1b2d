#include "kl_map.h"

KL_DECLARE_KERNEL(sigmoid_s16);

enum { LAST_ENTRY = 255 };

/* tanh(x) = 2 * logistic(2 * x) - 1, so one table serves both. It is called with a constant `is_tanh`. */
KL_INLINE int16_t sigmoid(int32_t scaled, const uint16_t *table, bool is_tanh) {
    const uint32_t fraction_bits = is_tanh ? 8 : 9, magnitude = scaled < 0 ? 0u - (uint32_t)scaled : (uint32_t)scaled;
    const uint32_t index = magnitude >> fraction_bits, fraction = magnitude & ((1u << fraction_bits) - 1);
    uint32_t upper = is_tanh ? 0xFFFFu << 8 : 0x7FFFu << 10;
    if (index < LAST_ENTRY) {
        const uint32_t below = table[index];
        upper = (below << fraction_bits) + fraction * (table[index + 1] - below);
    }
    const uint32_t rounded = is_tanh ? (upper + 128 - (1u << 23)) >> 8 : (upper + 512) >> 10;
    return (int16_t)(scaled >= 0 ? rounded : (is_tanh ? 0 : 32768) - rounded);
}

KL_INLINE void apply(kl_model *model, const kl_sigmoid_s16_record *step, bool is_tanh) {
    const int16_t *input = kl_operand_at(model, step->map.input), *end = input + step->map.count;
    int16_t *output = kl_arena_at(model, step->map.output);
    const uint16_t *table = kl_constant_at(model, step->table);
    const int32_t multiplier = step->multiplier, shift = step->shift, half = (int32_t)(1u << shift >> 1);
    do {
        *output++ = sigmoid(kl_wrapping_add(*input++ * multiplier, half) >> shift, table, is_tanh);
    } while (input != end);
}

KL_SHARED kl_status kl_sigmoid_s16_run(kl_model *model, const void *record) {
    const kl_sigmoid_s16_record *step = record;
    if (step->is_tanh) {
        apply(model, step, true);
    } else {
        apply(model, step, false);
    }
    return KL_OK;
}

KL_SHARED bool kl_sigmoid_s16_check(const kl_model *model, const void *record) {
    const kl_sigmoid_s16_record *step = record;
    return step->shift <= 31 && kl_map_is_sound(model, &step->map, 2, 2) &&
           kl_in_payload(model, step->table, (LAST_ENTRY + 1) * sizeof(uint16_t), 2);
}

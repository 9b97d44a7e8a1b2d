/* Kernel: spectral subtraction, which follows each channel's noise with a low-pass filter and takes it away. */
#include "kl_bits.h"
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(subtract_noise);

/* For every second channel from `first`. Two short loops keep their values in registers, where one would not. */
static KL_NOINLINE void follow_noise(const kl_subtract_noise_record *noise, const kl_word *input, kl_word *state,
                                     uint32_t first) {
    const uint32_t count = noise->map.count, extra_bits = noise->extra_bits, weight_bits = noise->weight_bits;
    const uint32_t smoothing = noise->smoothing[first], retention = noise->retention[first];
    for (uint32_t at = first; at < count; at += 2) {
        const uint64_t sum =
            kl_wide_product(input[at] << extra_bits, smoothing) + kl_wide_product(state[at], retention);
        state[at] = kl_word_at(sum, weight_bits);
    }
}

static void clamp_noise(const kl_subtract_noise_record *noise, const kl_word *input, kl_word *state) {
    for (uint32_t at = 0; at < noise->map.count; at++) {
        const uint32_t scaled = input[at] << noise->extra_bits;
        if (state[at] > scaled) state[at] = scaled;
    }
}

KL_SHARED kl_status kl_subtract_noise_run(kl_model *model, const void *record) {
    const kl_subtract_noise_record *noise = record;
    const kl_word *input = kl_operand_at(model, noise->map.input);
    kl_word *output = kl_arena_at(model, noise->map.output), *estimates = kl_arena_at(model, noise->estimates);
    kl_word *state = kl_arena_at(model, noise->state);
    follow_noise(noise, input, state, 0);
    follow_noise(noise, input, state, 1);
    if (noise->clamps) clamp_noise(noise, input, state);
    const uint32_t extra_bits = noise->extra_bits, weight_bits = noise->weight_bits, share = noise->floor;
    for (const kl_word *end = input + noise->map.count; input != end;) {
        const uint32_t value = *input++, estimate = *state++, scaled = value << extra_bits;
        const uint32_t remainder = (scaled - (estimate < scaled ? estimate : scaled)) >> extra_bits;
        const uint32_t least = kl_word_at(kl_wide_product(value, share), weight_bits);
        *estimates++ = estimate;
        *output++ = remainder > least ? remainder : least;
    }
    return KL_OK;
}

KL_SHARED bool kl_subtract_noise_check(const kl_model *model, const void *record) {
    const kl_subtract_noise_record *noise = record;
    const uint32_t bytes = kl_times(noise->map.count, 4);
    return noise->weight_bits < 32 && noise->extra_bits < 32 && kl_map_is_sound(model, &noise->map, 4, 4) &&
           kl_in_arena(model, noise->state, bytes, 4) && kl_in_arena(model, noise->estimates, bytes, 4);
}

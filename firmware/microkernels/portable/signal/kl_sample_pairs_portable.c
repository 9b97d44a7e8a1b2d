/* Microkernel: the portable twin of kl_sample_pairs.h. */
#include "kl_element.h"
#include "kl_records_features.h"
#include "kl_sample_pairs.h"

KL_SHARED void kl_taper_pairs_portable(kl_word *output, const kl_word *input, uint32_t count, const kl_word *weights) {
    const kl_any_s16 *samples = (const kl_any_s16 *)input, *window = (const kl_any_s16 *)weights;
    for (kl_any_s16 *to = (kl_any_s16 *)output; count; count--, to += 2, samples += 2, window += 2) {
        const int32_t low = samples[0] * window[0], high = samples[1] * window[1];
        to[0] = (int16_t)(low >> KL_TAPER_SHIFT);
        to[1] = (int16_t)(high >> KL_TAPER_SHIFT);
    }
}

KL_SHARED uint32_t kl_magnitude_bits_portable(const kl_word *input, uint32_t count) {
    uint32_t bits = 0;
    for (; count; count--) {
        /* A negative half is inverted, and gets 1 added. That never carries out of it. */
        const uint32_t pair = *input++, signs = pair >> 15 & 0x10001;
        bits |= (pair ^ ((signs << 16) - signs)) + signs;
    }
    return bits;
}

KL_SHARED void kl_shift_pairs_portable(kl_word *output, const kl_word *input, uint32_t count, uint32_t shift) {
    const uint32_t spilled = ((1u << shift) - 1) << 16;
    for (; count; count--) *output++ = *input++ << shift & ~spilled;
}

KL_SHARED void kl_square_pairs_portable(kl_word *output, const kl_word *input, uint32_t count) {
    for (const kl_any_s16 *parts = (const kl_any_s16 *)input; count; count--, parts += 2) {
        *output++ = (uint32_t)(parts[0] * parts[0]) + (uint32_t)(parts[1] * parts[1]);
    }
}

/* Microkernel: the portable twin of kl_band_sums.h. */
#include "kl_band_sums.h"

/* A core with only a 32-bit multiplier takes two products here, where its library would take four and a call. */
KL_INLINE uint64_t weighted(uint32_t energy, uint32_t weight) {
#if defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
    return ((uint64_t)((energy >> 16) * weight) << 16) + (energy & 0xFFFF) * weight;
#else
    return (uint64_t)energy * weight;
#endif
}

KL_SHARED void kl_band_sums_portable(kl_any_u64 *output, const kl_word *input, const kl_band_of_bins *bands,
                                     const kl_halfword *weights, uint32_t channels) {
    uint64_t rising = 0;
    for (uint32_t index = 0; index <= channels; index++) {
        const kl_word *bin = input + bands[index].start;
        uint64_t falling = rising;
        rising = 0;
        for (const kl_word *end = bin + bands[index].width; bin != end; bin++, weights += 2) {
            falling += weighted(*bin, weights[0]);
            rising += weighted(*bin, weights[1]);
        }
        if (index) output[index - 1] = falling;
    }
}

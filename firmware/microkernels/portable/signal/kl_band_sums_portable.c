/* Microkernel: the portable twin of kl_band_sums.h. */
#include "kl_band_sums.h"
#include "kl_bits.h"

/* By every second weight. One sum at a time leaves a small core enough registers. */
static KL_NOINLINE uint64_t weighted_sum(const kl_word *bin, const kl_halfword *weights, uint32_t first,
                                         uint32_t width) {
    uint64_t sum = 0;
    for (const kl_word *end = bin + width; bin != end; bin++, weights += 2)
        sum += kl_wide_product(*bin, weights[first]);
    return sum;
}

KL_SHARED void kl_band_sums_portable(kl_any_u64 *output, const kl_word *input, const kl_band_of_bins *bands,
                                     const kl_halfword *weights, uint32_t channels) {
    for (; channels; channels--, bands++) {
        const uint64_t rising = weighted_sum(input + bands[0].start, weights, 1, bands[0].width);
        weights += 2 * bands[0].width;
        *output++ = rising + weighted_sum(input + bands[1].start, weights, 0, bands[1].width);
    }
}

/* Microkernel contract: loops over words that each hold two int16. A count may be 0. They go in rising order, so an
 * output may overlap the input if it does not start after it. */
#ifndef KL_SAMPLE_PAIRS_H
#define KL_SAMPLE_PAIRS_H

#include "kl_kernel.h"

#ifndef kl_taper_pairs
#define kl_taper_pairs kl_taper_pairs_portable
#define kl_magnitude_bits kl_magnitude_bits_portable
#define kl_shift_pairs kl_shift_pairs_portable
#define kl_square_pairs kl_square_pairs_portable
#endif

/* The low 16 bits of sample * weight >> KL_TAPER_SHIFT. */
typedef void kl_taper_loop(kl_word *output, const kl_word *input, uint32_t count, const kl_word *weights);
kl_taper_loop kl_taper_pairs, kl_taper_pairs_portable;

/* In each half, the OR of the absolute values in that half. */
typedef uint32_t kl_magnitude_loop(const kl_word *input, uint32_t count);
kl_magnitude_loop kl_magnitude_bits, kl_magnitude_bits_portable;

/* The low 16 bits of sample << shift, for a shift below 16. */
typedef void kl_shift_loop(kl_word *output, const kl_word *input, uint32_t count, uint32_t shift);
kl_shift_loop kl_shift_pairs, kl_shift_pairs_portable;

/* The sum of the squares of each pair, as a uint32. */
typedef void kl_square_loop(kl_word *output, const kl_word *input, uint32_t count);
kl_square_loop kl_square_pairs, kl_square_pairs_portable;

#endif

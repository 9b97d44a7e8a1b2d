/* Microkernel contract: the passes of a forward int16 Fourier transform. A word is a complex number, with its real part
 * in the low half. kl_butterflies.h has the arithmetic. Every count is from 1 to KL_FFT_MOST_POINTS. */
#ifndef KL_FFT_S16_PASSES_H
#define KL_FFT_S16_PASSES_H

#include "kl_kernel.h"

#ifndef kl_fft_s16_gather_2
#define kl_fft_s16_gather_2 kl_fft_s16_gather_2_portable
#define kl_fft_s16_gather_4 kl_fft_s16_gather_4_portable
#define kl_fft_s16_stage_4 kl_fft_s16_stage_4_portable
#define kl_fft_s16_split kl_fft_s16_split_portable
#endif

/* A first stage. Butterfly i takes word i of each of its 2 or 4 legs, and puts its results at output + order[i]. */
typedef void kl_fft_gather(const kl_word *const *legs, const kl_halfword *order, kl_word *output, uint32_t count);
kl_fft_gather kl_fft_s16_gather_2, kl_fft_s16_gather_2_portable, kl_fft_s16_gather_4, kl_fft_s16_gather_4_portable;

/* A later stage, in place, on groups of 4 * span points up to `end`. The span is at least 2. Each butterfly of a group
 * but the first has three twiddles. */
typedef void kl_fft_stage_loop(kl_word *data, const kl_word *twiddles, uint32_t span, const kl_word *end);
kl_fft_stage_loop kl_fft_s16_stage_4, kl_fft_s16_stage_4_portable;

/* kl_split_bins, for an even number of points. */
typedef void kl_fft_split_loop(kl_word *bins, const kl_word *twiddles, uint32_t points);
kl_fft_split_loop kl_fft_s16_split, kl_fft_s16_split_portable;

#endif

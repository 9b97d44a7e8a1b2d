/* Shared code: what the records of Fourier transforms mean for any element type, and their check. */
#ifndef KL_FFT_PLAN_H
#define KL_FFT_PLAN_H

#include "kl_bounds.h"
#include "kl_records_fourier.h"

typedef enum { KL_COMPLEX_FFT, KL_REAL_FFT, KL_INVERSE_REAL_FFT } kl_fft_kind;

/* The radix of the stages that kl_fft_record counts in stages[index]. */
KL_INLINE uint32_t kl_fft_radix(uint32_t index) {
    return 0x4235u >> 4 * index & 15;
}

/* Each stage has (span - 1) * (radix - 1) twiddles, and the products span * (radix - 1) add up to points - 1. */
KL_INLINE uint32_t kl_fft_stage_twiddles(const kl_fft_record *fft) {
    uint32_t count = fft->points - 1;
    for (uint32_t index = 0; index < sizeof fft->stages; index++)
        count -= fft->stages[index] * (kl_fft_radix(index) - 1);
    return count;
}

/* Whether the payload has `count` uint16 at `order`, none of them above `greatest`. */
bool kl_fft_order_is_sound(const kl_model *model, kl_ref order, uint32_t count, uint32_t greatest);

/* `width` is that of an element. */
bool kl_fft_is_sound(const kl_model *model, const kl_fft_record *fft, kl_fft_kind kind, uint32_t width);

#endif

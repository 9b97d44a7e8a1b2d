/* Kernels: the real Fourier transform of float32 samples, its inverse, and the complex transform. */
#include "kl_parts_f32.h"

#include "kl_fft_driver.h"

KL_DECLARE_KERNEL(rfft_f32);
KL_DECLARE_KERNEL(irfft_f32);
KL_DECLARE_KERNEL(fft_f32);

static void divide_by_length(const kl_model *model, const kl_fft_record *fft) {
    const float length = (float)(2 * fft->points);
    kl_part *samples = kl_arena_at(model, fft->output);
    for (uint32_t left = 2 * fft->points * fft->rows; left; left--) *samples++ /= length;
}

KL_REAL_TRANSFORMS(f32, divide_by_length(model, record))

KL_SHARED kl_status kl_fft_f32_run(kl_model *model, const void *record) {
    kl_forward_fft(model, record, false);
    return KL_OK;
}

KL_SHARED bool kl_fft_f32_check(const kl_model *model, const void *record) {
    return kl_fft_is_sound(model, record, KL_COMPLEX_FFT, sizeof(kl_part));
}

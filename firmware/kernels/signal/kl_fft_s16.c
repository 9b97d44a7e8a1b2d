/* Kernels: the real Fourier transform of int16 samples, and its inverse. Both divide by the length. */
#include "kl_parts_s16.h"

#include "kl_fft_driver.h"

KL_DECLARE_KERNEL(rfft_s16);
KL_DECLARE_KERNEL(irfft_s16);

KL_REAL_TRANSFORMS(s16, (void)0)

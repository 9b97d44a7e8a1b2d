/* Kernels: the real Fourier transform of int32 samples, and its inverse. Both divide by the length. */
#include "kl_parts_s32.h"

#include "kl_fft_driver.h"

KL_DECLARE_KERNEL(rfft_s32);
KL_DECLARE_KERNEL(irfft_s32);

KL_REAL_TRANSFORMS(s32, (void)0)

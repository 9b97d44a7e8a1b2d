#ifndef KL_S8_PATCH_MAX_H
#define KL_S8_PATCH_MAX_H

#include "kl_pool.h"

/* The greatest value of each channel in a patch, clamped to the range in a kl_max_pool_s8_record.
 * A tuned loop needs a multiple of four channels. */
kl_pool_pixel kl_s8_patch_max_portable;
kl_pool_pixel kl_s8_patch_max_dsp;

#if KL_HAS_DSP
#define kl_s8_patch_max kl_s8_patch_max_dsp
#else
#define kl_s8_patch_max kl_s8_patch_max_portable
#endif

#endif

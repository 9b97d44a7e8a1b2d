#ifndef KL_WIDEN_HALVES_H
#define KL_WIDEN_HALVES_H

#include "kl_kernel.h"

#if KL_HAS_VFP
#define kl_widen_halves kl_widen_halves_vfp
#else
#define kl_widen_halves kl_widen_halves_portable
#endif

/* Converts `count` float16 values, which is exact. */
void kl_widen_halves(float *values, const uint16_t *halves, uint32_t count);

#endif

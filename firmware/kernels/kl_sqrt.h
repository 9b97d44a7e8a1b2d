#ifndef KL_SQRT_H
#define KL_SQRT_H

#include "kl_element.h"

/* The square root as IEEE 754 defines it, correctly rounded. The compiler's own may call libm to set errno. */
float kl_sqrt_portable(float x);
float kl_sqrt_vfp(float x);

#if KL_HAS_VFP
#define kl_sqrt kl_sqrt_vfp
#else
#define kl_sqrt kl_sqrt_portable
#endif

#endif

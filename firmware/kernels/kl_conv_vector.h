#ifndef KL_CONV_VECTOR_H
#define KL_CONV_VECTOR_H

#include "kl_convolve.h"
#include "kl_vector_s8.h"

/* The tile of four pixels by one channel. A tile's patches are copied to the panel before any output is written. */
kl_conv_loop kl_conv_vector_portable, kl_conv_vector_helium;

#if KL_HAS_HELIUM
#define kl_conv_vector kl_conv_vector_helium
#else
#define kl_conv_vector kl_conv_vector_portable
#endif

#endif

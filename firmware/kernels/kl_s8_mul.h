#ifndef KL_S8_MUL_H
#define KL_S8_MUL_H

#include "kl_broadcast.h"

/* The loop of a kl_mul_s8_record. */
kl_binary_loop kl_s8_mul_portable;
kl_binary_loop kl_s8_mul_helium;
kl_binary_loop kl_s8_mul_dsp;

#if KL_HAS_HELIUM
#define kl_s8_mul kl_s8_mul_helium
#elif KL_HAS_DSP
#define kl_s8_mul kl_s8_mul_dsp
#else
#define kl_s8_mul kl_s8_mul_portable
#endif

#endif

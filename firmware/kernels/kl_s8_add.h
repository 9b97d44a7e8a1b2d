#ifndef KL_S8_ADD_H
#define KL_S8_ADD_H

#include "kl_broadcast.h"

/* The loop of a kl_add_s8_record. */
kl_binary_loop kl_s8_add_portable;
kl_binary_loop kl_s8_add_helium;
kl_binary_loop kl_s8_add_dsp;
kl_binary_loop kl_s8_add_armv6m;
kl_binary_loop kl_s8_add_rv32;

#if KL_HAS_HELIUM
#define kl_s8_add kl_s8_add_helium
#elif KL_HAS_DSP
#define kl_s8_add kl_s8_add_dsp
#elif KL_ONLY_ARMV6M
#define kl_s8_add kl_s8_add_armv6m
#elif KL_HAS_RV32
#define kl_s8_add kl_s8_add_rv32
#else
#define kl_s8_add kl_s8_add_portable
#endif

#endif

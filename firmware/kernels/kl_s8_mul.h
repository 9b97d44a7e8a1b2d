#ifndef KL_S8_MUL_H
#define KL_S8_MUL_H

#include "kl_broadcast.h"

/* The loop of a kl_mul_s8_record. */
kl_binary_loop kl_s8_mul_portable;

#define kl_s8_mul kl_s8_mul_portable

#endif

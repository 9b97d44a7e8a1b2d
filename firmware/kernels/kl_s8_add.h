#ifndef KL_S8_ADD_H
#define KL_S8_ADD_H

#include "kl_broadcast.h"

/* The loop of a kl_add_s8_record. */
kl_binary_loop kl_s8_add_portable;

#define kl_s8_add kl_s8_add_portable

#endif

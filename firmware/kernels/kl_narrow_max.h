/* Maxima of 8-bit and 16-bit keys, each of which is an element ^ tile->flip. The tile may have any size. */
#ifndef KL_NARROW_MAX_H
#define KL_NARROW_MAX_H

#include "kl_narrow_reduce.h"

kl_narrow_fold kl_u8_max_rows_portable, kl_u8_max_rows_helium;
kl_narrow_fold kl_u8_max_columns_portable, kl_u8_max_columns_helium;
kl_narrow_fold kl_u16_max_rows_portable, kl_u16_max_rows_helium;
kl_narrow_fold kl_u16_max_columns_portable, kl_u16_max_columns_helium;

#if KL_HAS_HELIUM
#define kl_u8_max_rows kl_u8_max_rows_helium
#define kl_u8_max_columns kl_u8_max_columns_helium
#define kl_u16_max_rows kl_u16_max_rows_helium
#define kl_u16_max_columns kl_u16_max_columns_helium
#else
#define kl_u8_max_rows kl_u8_max_rows_portable
#define kl_u8_max_columns kl_u8_max_columns_portable
#define kl_u16_max_rows kl_u16_max_rows_portable
#define kl_u16_max_columns kl_u16_max_columns_portable
#endif

#endif

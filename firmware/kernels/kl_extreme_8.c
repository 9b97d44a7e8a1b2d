#include "kl_narrow_max.h"

KL_DEFINE_NARROW_REDUCE(extreme_8, 1, kl_u8_max_rows, kl_u8_max_columns)

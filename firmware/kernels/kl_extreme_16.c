#include "kl_narrow_max.h"

KL_DEFINE_NARROW_REDUCE(extreme_16, 2, kl_u16_max_rows, kl_u16_max_columns)

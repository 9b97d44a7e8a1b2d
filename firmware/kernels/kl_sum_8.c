#include "kl_u8_sum.h"

KL_DEFINE_NARROW_REDUCE(sum_8, 1, kl_u8_sum_rows, kl_u8_sum_any_columns)

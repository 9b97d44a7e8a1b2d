/* A mean over the pixels of an image is the commonest reduction, and need not link the long loop over rows. */
#include "kl_u8_sum.h"

KL_DEFINE_NARROW_REDUCE(sum_8_columns, 1, NULL, kl_u8_sum_any_columns)

/* Microkernel: the portable twin of kl_add_scaled_rows.h. */
#include "kl_add_scaled_rows.h"

#ifdef KL_PORTABLE_ADD_SCALED_ROWS

KL_SHARED void kl_add_scaled_rows_portable(float *sums, const float *rows, const float *factors,
                                           const kl_scaled_rows *shape) {
    const uint32_t width = shape->width;
    for (uint32_t index = 0; index < shape->count; index++) {
        const float factor = factors[index * shape->factor_stride];
        if (kl_is_zero(factor)) continue;
        const float *row = rows + index * shape->row_stride;
        for (uint32_t at = 0; at < width; at++) sums[at] += kl_rounded(factor * row[at]);
    }
}

#endif

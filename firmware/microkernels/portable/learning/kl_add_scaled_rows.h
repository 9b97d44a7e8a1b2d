/* Microkernel contract: adds rows of float32 values, each times a factor of its own, to one row of sums.
 *
 * Each sum takes its products in order, and each product and addition is rounded. A row whose factor is zero is left
 * out: behind a ReLU or a max pool, most gradients are. */
#ifndef KL_ADD_SCALED_ROWS_H
#define KL_ADD_SCALED_ROWS_H

#include "kl_element.h"
#include "kl_kernel.h"

#ifndef kl_add_scaled_rows
#define kl_add_scaled_rows kl_add_scaled_rows_portable
#define KL_PORTABLE_ADD_SCALED_ROWS /* the twin is compiled only where it is used */
#endif

/* Strides count floats. */
typedef struct {
    uint32_t width;
    uint32_t count; /* of rows, at least 1 */
    uint32_t row_stride;
    uint32_t factor_stride;
} kl_scaled_rows;
KL_ASSERT_LAYOUT(kl_scaled_rows);

void kl_add_scaled_rows(float *sums, const float *rows, const float *factors, const kl_scaled_rows *shape);

#endif

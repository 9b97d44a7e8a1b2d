/* Microkernel contract: adds `*scale` times the outer product of two float32 vectors to a matrix.
 *
 * A row's factor is the scale times its element of the left vector. Each product and addition is rounded. A row whose
 * factor is zero is left as it is. */
#ifndef KL_ADD_OUTER_PRODUCT_H
#define KL_ADD_OUTER_PRODUCT_H

#include "kl_kernel.h"

#ifndef kl_add_outer_product
#define kl_add_outer_product kl_add_outer_product_portable
#define KL_PORTABLE_ADD_OUTER_PRODUCT /* the twin is compiled only where it is used */
#endif

/* A kl_outer_product in memory. */
typedef struct {
    const float *left;
    const float *right;
    uint32_t rows; /* at least 1 */
    uint32_t columns;
} kl_gradient;
KL_ASSERT_LAYOUT(kl_gradient);

void kl_add_outer_product(float *sums, const kl_gradient *gradient, const float *scale);

#endif

/* Microkernel: the portable twin of kl_add_outer_product.h. */
#include "kl_add_outer_product.h"

#include "kl_element.h"

#ifdef KL_PORTABLE_ADD_OUTER_PRODUCT

KL_SHARED void kl_add_outer_product_portable(float *sums, const kl_gradient *gradient, const float *scale) {
    const uint32_t columns = gradient->columns;
    const float *right = gradient->right;
    for (uint32_t row = 0; row < gradient->rows; row++, sums += columns) {
        const float factor = *scale * gradient->left[row];
        if (kl_is_zero(factor)) continue;
        for (uint32_t at = 0; at < columns; at++) sums[at] += kl_rounded(factor * right[at]);
    }
}

#endif

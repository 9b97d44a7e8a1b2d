#ifndef KL_COMPENSATED_H
#define KL_COMPENSATED_H

#include "kl_kernel.h"

/* Adds the term to the sum, and returns what rounding lost. Adding that to the next term is Kahan's summation, whose
 * error does not grow with the number of terms. A sum that is no longer finite loses nothing. */
KL_INLINE float kl_add_lossy(float *sum, float term) {
    const float before = *sum;
    *sum = before + term;
    const float lost = term - (*sum - before);
    return lost - lost == 0 ? lost : 0;
}

#endif

/* Shared code: the batch of an optimiser, and the checks of its record. */
#ifndef KL_UPDATE_H
#define KL_UPDATE_H

#include "kl_add_outer_product.h"
#include "kl_bounds.h"
#include "kl_element.h"
#include "kl_records_learning.h"

/* Takes the parameters one step. `record` starts with a kl_update. */
typedef void kl_optimizer(const kl_model *model, const void *record, float *parameters, const kl_gradient *gradient,
                          float rate);

/* Adds the gradient to the batch, and calls the optimiser if that is then whole. */
kl_status kl_update_parameters(const kl_model *model, const kl_update *update, kl_optimizer *optimize);

/* The bytes of all elements, or 0 if the product is not sound. */
uint32_t kl_outer_product_bytes(const kl_model *model, const kl_outer_product *product);

/* The bytes of the parameters, or 0 if the update is not sound. */
uint32_t kl_updated_bytes(const kl_model *model, const kl_update *update);

#endif

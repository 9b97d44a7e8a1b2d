/* Shared code: the batch of an optimiser, and the checks of its record. */
#include "kl_update.h"

static const float one = 1.0f;

KL_SHARED kl_status kl_update_parameters(const kl_model *model, const kl_update *update, kl_optimizer *optimize) {
    const kl_outer_product *product = &update->gradient;
    kl_gradient gradient = {kl_operand_at(model, product->left), kl_operand_at(model, product->right), product->rows,
                            product->columns};
    float *batch = update->batch_size > 1 ? kl_arena_at(model, update->batch) : NULL;
    if (batch) {
        kl_add_outer_product(batch + 1, &gradient, &one);
        batch[0] += one;
        if (batch[0] < (float)update->batch_size) return KL_OK;
        gradient = (kl_gradient){&one, batch + 1, 1, product->rows * product->columns};
    }
    const float *rate = kl_arena_at(model, update->rate);
    optimize(model, update, kl_arena_at(model, update->parameters), &gradient, *rate);
    if (batch) kl_memset(batch, 0, (1 + gradient.columns) * sizeof(float));
    return KL_OK;
}

KL_SHARED KL_COLD uint32_t kl_outer_product_bytes(const kl_model *model, const kl_outer_product *product) {
    const uint32_t row_bytes = kl_times(product->columns, sizeof(float));
    const bool is_sound = kl_readable(model, product->left, kl_times(product->rows, sizeof(float)), 4) &&
                          kl_readable(model, product->right, row_bytes, 4);
    return is_sound ? kl_times(product->rows, row_bytes) : 0;
}

KL_SHARED KL_COLD uint32_t kl_updated_bytes(const kl_model *model, const kl_update *update) {
    const uint32_t bytes = kl_outer_product_bytes(model, &update->gradient);
    const bool is_sound = kl_in_arena(model, update->parameters, bytes, 4) &&
                          kl_in_arena(model, update->rate, sizeof(float), 4) &&
                          (update->batch_size <= 1 || kl_in_arena(model, update->batch, bytes + sizeof(float), 4));
    return is_sound ? bytes : 0;
}

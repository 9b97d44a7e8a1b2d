/* Kernel: a step of stochastic gradient descent, with momentum as PyTorch defines it. */
#include "kl_update.h"

KL_DECLARE_KERNEL(sgd_f32);

static void descend(const kl_model *model, const void *record, float *parameters, const kl_gradient *gradient,
                    float rate) {
    const kl_sgd_f32_record *sgd = record;
    const float momentum = sgd->momentum;
    if (kl_is_zero(momentum)) {
        const float scale = -rate;
        kl_add_outer_product(parameters, gradient, &scale);
        return;
    }
    float *velocity = kl_arena_at(model, sgd->velocity);
    for (uint32_t row = 0; row < gradient->rows; row++) {
        const float left = gradient->left[row], *right = gradient->right;
        for (uint32_t count = gradient->columns; count; count--) {
            const float next = kl_rounded(momentum * *velocity) + kl_rounded(left * *right++);
            *velocity++ = next;
            *parameters++ -= kl_rounded(rate * next);
        }
    }
}

KL_SHARED kl_status kl_sgd_f32_run(kl_model *model, const void *record) {
    return kl_update_parameters(model, record, descend);
}

KL_SHARED bool kl_sgd_f32_check(const kl_model *model, const void *record) {
    const kl_sgd_f32_record *sgd = record;
    const uint32_t bytes = kl_updated_bytes(model, &sgd->update);
    return bytes && (kl_is_zero(sgd->momentum) || kl_in_arena(model, sgd->velocity, bytes, 4));
}

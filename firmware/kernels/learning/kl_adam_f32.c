/* Kernel: a step of Adam. */
#include "kl_sqrt_f32.h"
#include "kl_update.h"

KL_DECLARE_KERNEL(adam_f32);

KL_INLINE float approach(float *moment, float value, float gain) {
    return *moment += kl_rounded(gain * (value - *moment));
}

/* The moments of a gradient that is always 1 are the corrections 1 - beta^steps, so no count and no power is needed. */
static void descend(const kl_model *model, const void *record, float *parameters, const kl_gradient *gradient,
                    float rate) {
    const kl_adam_f32_record *adam = record;
    const float first_gain = adam->first_gain, second_gain = adam->second_gain;
    float *moments = kl_arena_at(model, adam->moments);
    const float root = kl_sqrt_f32(approach(moments + 1, 1.0f, second_gain));
    const float step = rate * root / approach(moments, 1.0f, first_gain), epsilon = kl_rounded(adam->epsilon * root);
    for (uint32_t row = 0; row < gradient->rows; row++) {
        const float left = gradient->left[row], *right = gradient->right;
        for (uint32_t count = gradient->columns; count; count--) {
            const float value = kl_rounded(left * *right++);
            moments += 2;
            const float first = approach(moments, value, first_gain);
            const float second = approach(moments + 1, kl_rounded(value * value), second_gain);
            *parameters++ -= kl_rounded(step * (first / (kl_sqrt_f32(second) + epsilon)));
        }
    }
}

KL_SHARED kl_status kl_adam_f32_run(kl_model *model, const void *record) {
    return kl_update_parameters(model, record, descend);
}

KL_SHARED bool kl_adam_f32_check(const kl_model *model, const void *record) {
    const kl_adam_f32_record *adam = record;
    const uint32_t bytes = kl_updated_bytes(model, &adam->update);
    return bytes && kl_in_arena(model, adam->moments, kl_times(bytes + sizeof(float), 2), 4);
}

/* Kernel: the gradient of a ReLU, or of any other clamp. */
#include "kl_bounds.h"
#include "kl_element.h"
#include "kl_records_learning.h"

KL_DECLARE_KERNEL(clamp_gradient_f32);

/* The magnitudes of floats have the same order as their bits, and NaN comes after infinity. */
KL_SHARED kl_status kl_clamp_gradient_f32_run(kl_model *model, const void *record) {
    const kl_clamp_gradient_f32_record *clamp = record;
    const kl_word *upstream = kl_operand_at(model, clamp->upstream), *clamped = kl_operand_at(model, clamp->clamped);
    kl_word *output = kl_arena_at(model, clamp->output);
    const uint32_t below = kl_float_bits(clamp->low) << 1 >> 1, above = kl_float_bits(clamp->high) << 1 >> 1;
    uint32_t left = clamp->count;
    if (!below && above) {
        for (; left >= 2; left -= 2, upstream += 2, clamped += 2, output += 2) {
            const uint32_t a = upstream[0] & -(uint32_t)(clamped[0] - 1 < above - 1);
            const uint32_t b = upstream[1] & -(uint32_t)(clamped[1] - 1 < above - 1);
            output[0] = a, output[1] = b;
        }
    }
    for (; left; left--, upstream++, clamped++) {
        const uint32_t magnitude = *clamped << 1 >> 1;
        const bool is_inside = magnitude ? magnitude < (*clamped >> 31 ? below : above) : below && above;
        *output++ = is_inside ? *upstream : 0;
    }
    return KL_OK;
}

KL_SHARED bool kl_clamp_gradient_f32_check(const kl_model *model, const void *record) {
    const kl_clamp_gradient_f32_record *clamp = record;
    const uint32_t bytes = kl_times(clamp->count, sizeof(float));
    return kl_readable(model, clamp->upstream, bytes, 4) && kl_readable(model, clamp->clamped, bytes, 4) &&
           kl_in_arena(model, clamp->output, bytes, 4);
}

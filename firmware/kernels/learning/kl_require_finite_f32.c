/* Kernel: stops a training step before it learns from a value that is not finite. */
#include "kl_update.h"

KL_DECLARE_KERNEL(require_finite_f32);

KL_INLINE uint32_t greater(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

/* The greatest magnitude, or NaN if there is one: floats of one sign have the same order as their bits. */
static float peak(const kl_word *values, uint32_t count) {
    uint32_t doubled = 0;
    for (; count >= 4; count -= 4, values += 4) {
        const uint32_t a = values[0], b = values[1], c = values[2], d = values[3];
        doubled = greater(greater(greater(greater(doubled, a << 1), b << 1), c << 1), d << 1);
    }
    while (count--) doubled = greater(doubled, *values++ << 1);
    return kl_float_from_bits(doubled >> 1);
}

KL_SHARED kl_status kl_require_finite_f32_run(kl_model *model, const void *record) {
    const kl_outer_product *product = record;
    const float greatest = peak(kl_operand_at(model, product->left), product->rows) *
                           peak(kl_operand_at(model, product->right), product->columns);
    return kl_float_bits(greatest * greatest) << 1 < 0xFF000000u ? KL_OK : KL_ERROR_NOT_FINITE;
}

KL_SHARED bool kl_require_finite_f32_check(const kl_model *model, const void *record) {
    return kl_outer_product_bytes(model, record);
}

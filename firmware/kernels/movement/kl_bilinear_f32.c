/* Kernel: float32 bilinear resizing. */
#include "kl_bilinear.h"

KL_DECLARE_KERNEL(bilinear_f32);

static void blend(const kl_corners *corners, uint32_t channels, void *output) {
    const float *top_left = corners->top_left, *top_right = corners->top_right;
    const float *bottom_left = corners->bottom_left, *bottom_right = corners->bottom_right;
    const float right = kl_float_from_bits(corners->right_share), left = 1.0f - right;
    const float bottom = kl_float_from_bits(corners->bottom_share), top = 1.0f - bottom;
    for (uint32_t at = 0; at < channels; at++) {
        const float upper = kl_rounded(top_left[at] * left) + kl_rounded(top_right[at] * right);
        const float lower = kl_rounded(bottom_left[at] * left) + kl_rounded(bottom_right[at] * right);
        ((float *)output)[at] = kl_rounded(upper * top) + kl_rounded(lower * bottom);
    }
}

KL_SHARED kl_status kl_bilinear_f32_run(kl_model *model, const void *record) {
    return kl_bilinear_run(model, record, blend);
}

KL_SHARED bool kl_bilinear_f32_check(const kl_model *model, const void *record) {
    const kl_bilinear_f32_record *resize = record;
    return resize->type == KL_TYPE_FLOAT32 && kl_bilinear_is_sound(model, resize);
}

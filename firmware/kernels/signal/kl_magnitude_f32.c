/* Kernel: the absolute values of complex float32 numbers. */
#include "kl_exponential.h"
#include "kl_map.h"
#include "kl_records_fourier.h"
#include "kl_sqrt_f32.h"

KL_DECLARE_KERNEL(magnitude_f32);

static float scaled_magnitude(float real, float imaginary, float scale) {
    real *= scale;
    imaginary *= scale;
    return kl_sqrt_f32(kl_rounded(real * real) + kl_rounded(imaginary * imaginary)) / scale;
}

static float magnitude(float real, float imaginary) {
    const float squares = kl_rounded(real * real) + kl_rounded(imaginary * imaginary),
                infinity = kl_float_from_bits(0x7F800000u);
    if (squares >= 0x1p-100f && squares < infinity) return kl_sqrt_f32(squares);
    /* The squares have left the range of a float, though their root may not. As in C, infinity outweighs NaN. */
    if (kl_abs(real) == infinity || kl_abs(imaginary) == infinity) return infinity;
    return scaled_magnitude(real, imaginary, squares < 1 ? 0x1p100f : 0x1p-100f);
}

KL_SHARED kl_status kl_magnitude_f32_run(kl_model *model, const void *record) {
    const kl_map *map = record;
    const kl_any_f32 *input = kl_operand_at(model, map->input);
    kl_any_f32 *output = kl_arena_at(model, map->output);
    for (uint32_t left = map->count; left; left--, input += 2) *output++ = magnitude(input[0], input[1]);
    return KL_OK;
}

KL_SHARED bool kl_magnitude_f32_check(const kl_model *model, const void *record) {
    return kl_map_is_sound(model, record, 2 * sizeof(float), sizeof(float));
}

/* Kernel: converts float32 to quantised integers as ONNX does, which rounds a tie to the even one. */
#include "kl_quantizing.h"

KL_DECLARE_KERNEL(quantize_even);

/* The subtraction is exact, so the fraction is too. */
KL_INLINE int32_t round_to_even(float value) {
    if (kl_float_bits(kl_abs(value)) >= kl_float_bits(0x1p31f)) {
        return value != value ? 0 : value < 0 ? INT32_MIN : INT32_MAX;
    }
    const int32_t whole = (int32_t)value;
    const uint32_t fraction = kl_float_bits(kl_abs(value - (float)whole));
    return fraction + ((uint32_t)whole & 1) > kl_float_bits(0.5f) ? whole + (value < 0 ? -1 : 1) : whole;
}

static KL_NOINLINE void divide_to_even(const kl_quantize_record *params, const kl_any_f32 *input, void *output,
                                       uint32_t count) {
    const kl_storage integers = params->integers;
    const float scale = params->scale;
    for (uint32_t at = 0; at < count; at++) kl_store_quanta(&integers, output, at, round_to_even(input[at] / scale));
}

KL_SHARED kl_status kl_quantize_even_run(kl_model *model, const void *record) {
    return kl_quantize_floats(model, record, divide_to_even);
}

KL_SHARED bool kl_quantize_even_check(const kl_model *model, const void *record) {
    const kl_quantize_record *params = record;
    return kl_map_is_sound(model, &params->map, sizeof(float), kl_storage_width(&params->integers));
}

/* Shared code: the check of a Fourier transform. */
#include "kl_fft_plan.h"

KL_SHARED KL_COLD bool kl_fft_order_is_sound(const kl_model *model, kl_ref order, uint32_t count, uint32_t greatest) {
    if (!kl_in_payload(model, order, kl_times(count, 2), 2)) return false;
    const kl_halfword *positions = kl_constant_at(model, order);
    for (uint32_t at = 0; at < count; at++) {
        if (positions[at] > greatest) return false;
    }
    return true;
}

KL_SHARED KL_COLD bool kl_fft_is_sound(const kl_model *model, const kl_fft_record *fft, kl_fft_kind kind,
                                       uint32_t width) {
    const uint32_t points = fft->points;
    uint32_t span = 1;
    for (uint32_t index = 0; index < sizeof fft->stages; index++) {
        for (uint32_t left = fft->stages[index]; left; left--) span = kl_times(span, kl_fft_radix(index));
    }
    if (span != points || points > KL_FFT_MOST_POINTS) return false;
    const uint32_t factors = KL_FFT_ROOTS + kl_fft_stage_twiddles(fft) + (kind == KL_COMPLEX_FFT ? 0 : points / 2);
    const bool has_values = kind == KL_INVERSE_REAL_FFT ? fft->values == 2 * points + 2 : fft->values <= 2 * points;
    const uint32_t output_row = 2 * (points + (kind == KL_REAL_FFT)) * width;
    return has_values && fft->rows && kl_fft_order_is_sound(model, fft->order, points, points - 1) &&
           kl_in_payload(model, fft->factors, 2 * factors * width, width) &&
           kl_readable(model, fft->input, kl_times(fft->rows, fft->values * width), width) &&
           kl_in_arena(model, fft->output, kl_times(fft->rows, output_row), width);
}

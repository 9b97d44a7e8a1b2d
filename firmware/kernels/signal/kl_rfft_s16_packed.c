/* Kernel: the real Fourier transform of int16 samples, for a length that is a power of two. */
#include "kl_fft_plan.h"
#include "kl_fft_s16_passes.h"

KL_DECLARE_KERNEL(rfft_s16_packed);

/* Butterfly i reads the points i + leg * count. The input ends within one leg, so there are two runs of butterflies,
 * and the second has one more leg of zeros. */
static void run_first_stage(const kl_model *model, const kl_rfft_s16_packed_record *fft, const kl_word *input,
                            kl_word *output) {
    const uint32_t radix = fft->first_radix, count = fft->points >> radix / 2;
    const kl_halfword *order = kl_constant_at(model, fft->order);
    for (uint32_t first = 0, stop = ((fft->pairs - 1) & (count - 1)) + 1; first < count; first = stop, stop = count) {
        const kl_word *legs[4];
        for (uint32_t leg = 0, at = first; leg < radix; leg++, at += count) {
            legs[leg] = at < fft->pairs ? input + at : kl_constant_at(model, fft->zeros);
        }
        (radix == 4 ? kl_fft_s16_gather_4 : kl_fft_s16_gather_2)(legs, order + first, output, stop - first);
    }
}

KL_SHARED kl_status kl_rfft_s16_packed_run(kl_model *model, const void *record) {
    const kl_rfft_s16_packed_record *fft = record;
    const uint32_t points = fft->points;
    const kl_word *input = kl_operand_at(model, fft->input);
    kl_word *output = kl_arena_at(model, fft->output);
    for (uint32_t rows = fft->rows; rows; rows--, input += fft->pairs, output += points + 1) {
        const kl_word *twiddles = kl_constant_at(model, fft->factors);
        run_first_stage(model, fft, input, output);
        for (uint32_t span = fft->first_radix; span < points; twiddles += 3 * (span - 1), span *= 4) {
            kl_fft_s16_stage_4(output, twiddles, span, output + points);
        }
        kl_fft_s16_split(output, twiddles, points);
    }
    return KL_OK;
}

KL_SHARED bool kl_rfft_s16_packed_check(const kl_model *model, const void *record) {
    const kl_rfft_s16_packed_record *fft = record;
    const uint32_t points = fft->points, radix = fft->first_radix;
    if ((radix != 2 && radix != 4) || points < 4 || points > KL_FFT_MOST_POINTS) return false;
    uint32_t span = radix, factors = points / 2;
    for (; span < points; span *= 4) factors += 3 * (span - 1);
    const uint32_t count = points >> radix / 2, padding = points - fft->pairs;
    return span == points && fft->rows && padding < points &&
           kl_fft_order_is_sound(model, fft->order, count, points - radix) &&
           kl_in_payload(model, fft->factors, 4 * factors, 4) &&
           kl_in_payload(model, fft->zeros, 4 * (padding < count ? padding : count), 4) &&
           kl_readable(model, fft->input, kl_times(fft->rows, 4 * fft->pairs), 4) &&
           kl_in_arena(model, fft->output, kl_times(fft->rows, 4 * (points + 1)), 4);
}

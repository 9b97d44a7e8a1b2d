/* Kernel: sums a float32 spectrum into bands, each from only the bins that it covers. */
#include "kl_bounds.h"
#include "kl_records_stream.h"
#include "kl_sqrt_f32.h"

KL_DECLARE_KERNEL(mel_bands_f32);

KL_SHARED kl_status kl_mel_bands_f32_run(kl_model *model, const void *record) {
    const kl_mel_bands_f32_record *mel = record;
    const float *parts = kl_operand_at(model, mel->input), *weight = kl_constant_at(model, mel->weights);
    const kl_mel_band *bands = kl_constant_at(model, mel->bands);
    float *levels = kl_arena_at(model, mel->levels), *output = kl_arena_at(model, mel->output);
    const uint32_t bin_count = mel->bin_count, band_count = mel->band_count;
    for (uint32_t bin = 0; bin < bin_count; bin++, parts += 2) {
        levels[bin] = kl_rounded(parts[0] * parts[0]) + kl_rounded(parts[1] * parts[1]);
    }
    if (mel->takes_magnitudes) {
        for (uint32_t bin = 0; bin < bin_count; bin++) levels[bin] = kl_sqrt_f32(levels[bin]);
    }
    for (uint32_t band = 0; band < band_count; band++) {
        const float *level = levels + bands[band].start, *end = level + bands[band].width;
        float sum = 0;
        while (level != end) sum += kl_rounded(*level++ * *weight++);
        output[band] = sum;
    }
    return KL_OK;
}

KL_SHARED bool kl_mel_bands_f32_check(const kl_model *model, const void *record) {
    const kl_mel_bands_f32_record *mel = record;
    if (!kl_in_payload(model, mel->bands, kl_times(mel->band_count, sizeof(kl_mel_band)), 4)) return false;
    const kl_mel_band *bands = kl_constant_at(model, mel->bands);
    uint32_t weights = 0;
    for (uint32_t band = 0; band < mel->band_count; band++) {
        if ((uint32_t)bands[band].start + bands[band].width > mel->bin_count) return false;
        weights = kl_plus(weights, bands[band].width);
    }
    return kl_in_payload(model, mel->weights, kl_times(weights, 4), 4) &&
           kl_readable(model, mel->input, kl_times(mel->bin_count, 8), 4) &&
           kl_in_arena(model, mel->levels, kl_times(mel->bin_count, 4), 4) &&
           kl_in_arena(model, mel->output, kl_times(mel->band_count, 4), 4);
}

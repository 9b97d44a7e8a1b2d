/* Kernel: sums the energy of bins into overlapping channels. */
#include "kl_band_sums.h"
#include "kl_bounds.h"

KL_DECLARE_KERNEL(filter_bank);

/* Takes out of each channel what the weights' offset added to it. */
static void remove_offset(const kl_filter_bank_record *bank, const kl_band_of_bins *bands, const kl_word *input,
                          kl_any_u64 *output) {
    for (uint32_t index = 0; index <= bank->channels; index++) {
        uint64_t excess = 0;
        for (uint32_t at = 0; at < bands[index].width; at++) {
            excess += (uint64_t)input[bands[index].start + at] * bank->weight_offset;
        }
        if (index > 0) output[index - 1] -= excess;
        if (index < bank->channels) output[index] -= excess;
    }
}

KL_SHARED kl_status kl_filter_bank_run(kl_model *model, const void *record) {
    const kl_filter_bank_record *bank = record;
    const kl_band_of_bins *bands = kl_constant_at(model, bank->bands);
    const kl_word *input = kl_operand_at(model, bank->input);
    kl_any_u64 *output = kl_arena_at(model, bank->output);
    kl_band_sums(output, input, bands, kl_constant_at(model, bank->weights), bank->channels);
    if (bank->weight_offset) remove_offset(bank, bands, input, output);
    return KL_OK;
}

KL_SHARED bool kl_filter_bank_check(const kl_model *model, const void *record) {
    const kl_filter_bank_record *bank = record;
    if (!bank->channels || !kl_in_payload(model, bank->bands, kl_times(kl_plus(bank->channels, 1), 4), 4)) return false;
    const kl_band_of_bins *bands = kl_constant_at(model, bank->bands);
    uint32_t taps = 0;
    for (uint32_t index = 0; index <= bank->channels; index++) {
        if ((uint32_t)bands[index].start + bands[index].width > bank->bins) return false;
        taps = kl_plus(taps, bands[index].width);
    }
    return kl_in_payload(model, bank->weights, kl_times(taps, 4), 4) &&
           kl_readable(model, bank->input, kl_times(bank->bins, 4), 4) &&
           kl_in_arena(model, bank->output, kl_times(bank->channels, 8), 8);
}

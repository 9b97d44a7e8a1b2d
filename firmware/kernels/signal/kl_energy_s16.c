/* Kernel: the squared magnitudes of complex int16 bins. */
#include "kl_map.h"
#include "kl_records_features.h"
#include "kl_sample_pairs.h"

KL_DECLARE_KERNEL(energy_s16);

KL_SHARED kl_status kl_energy_s16_run(kl_model *model, const void *record) {
    const kl_energy_s16_record *energy = record;
    const kl_word *input = kl_operand_at(model, energy->map.input);
    kl_word *output = kl_arena_at(model, energy->map.output);
    const uint32_t start = energy->start, end = energy->end;
    kl_square_pairs(output + start, input + start, end - start);
    kl_memset(output, 0, 4 * start);
    kl_memset(output + end, 0, 4 * (energy->map.count - end));
    return KL_OK;
}

KL_SHARED bool kl_energy_s16_check(const kl_model *model, const void *record) {
    const kl_energy_s16_record *energy = record;
    return energy->start <= energy->end && energy->end <= energy->map.count &&
           kl_map_is_sound(model, &energy->map, 4, 4);
}

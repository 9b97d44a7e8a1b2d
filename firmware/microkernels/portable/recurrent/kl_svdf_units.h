/* Microkernel contracts: the time filter of an SVDF, for a state of int8 or of int16. */
#ifndef KL_SVDF_UNITS_H
#define KL_SVDF_UNITS_H

#include "kl_bounds.h"
#include "kl_records_recurrent.h"

#ifndef kl_svdf_s8_units
#define kl_svdf_s8_units kl_svdf_s8_units_portable
#define kl_svdf_s16_units kl_svdf_s16_units_portable
#endif

/* Takes the features into the state at `memory`, and computes each unit in turn. No count of the record is 0. */
typedef void kl_svdf_units_microkernel(const void *features, const void *filters, const kl_svdf_record *svdf,
                                       void *memory, int8_t *output);

kl_svdf_units_microkernel kl_svdf_s8_units, kl_svdf_s8_units_portable, kl_svdf_s16_units, kl_svdf_s16_units_portable;

KL_ASSERT_LAYOUT(kl_svdf_record);

KL_INLINE bool kl_svdf_is_sound(const kl_model *model, const kl_svdf_record *svdf, uint32_t width) {
    const uint32_t filters = kl_times(svdf->units, svdf->rank), words = kl_times(filters, svdf->words);
    return words && kl_in_arena(model, svdf->features, kl_times(filters, width), width) &&
           kl_in_arena(model, svdf->state, kl_times(words, 4), 4) && kl_in_arena(model, svdf->output, svdf->units, 1) &&
           kl_in_payload(model, svdf->filters, kl_times(kl_plus(words, svdf->units), 4), 4);
}

#endif

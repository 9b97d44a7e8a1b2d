/* Kernel: the time filter of an SVDF with an int16 state. */
#include "kl_svdf_units.h"

KL_DECLARE_KERNEL(svdf_s16);

KL_SHARED kl_status kl_svdf_s16_run(kl_model *model, const void *record) {
    const kl_svdf_record *svdf = record;
    kl_svdf_s16_units(kl_arena_at(model, svdf->features), kl_constant_at(model, svdf->filters), svdf,
                      kl_arena_at(model, svdf->state), kl_arena_at(model, svdf->output));
    return KL_OK;
}

KL_SHARED bool kl_svdf_s16_check(const kl_model *model, const void *record) {
    return kl_svdf_is_sound(model, record, sizeof(int16_t));
}

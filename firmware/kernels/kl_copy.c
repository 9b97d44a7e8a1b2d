#include "kl_bounds.h"
#include "kl_records_copy.h"

KL_DECLARE_KERNEL(copy);

KL_SHARED kl_status kl_copy_run(kl_model *model, const void *record) {
    const kl_copy_record *copy = record;
    kl_memmove(kl_arena_at(model, copy->output), kl_operand_at(model, copy->input), copy->bytes);
    return KL_OK;
}

KL_SHARED bool kl_copy_check(const kl_model *model, const void *record) {
    const kl_copy_record *copy = record;
    return kl_readable(model, copy->input, copy->bytes, 1) && kl_in_arena(model, copy->output, copy->bytes, 1);
}

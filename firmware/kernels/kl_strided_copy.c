#include "kl_bounds.h"
#include "kl_records_copy.h"

KL_DECLARE_KERNEL(strided_copy);

KL_SHARED kl_status kl_strided_copy_run(kl_model *model, const void *record) {
    const kl_strided_copy_record *copy = record;
    const kl_copy_axis *axes = kl_constant_at(model, copy->axes);
    const uint8_t *input = kl_operand_at(model, copy->input);
    uint8_t *output = kl_arena_at(model, copy->output);
    uint32_t position[KL_MAX_RANK] = {0};
    for (;;) {
        kl_memmove(output, input, copy->run_bytes);
        uint32_t axis = 0;
        for (; axis < copy->rank && position[axis] + 1 == axes[axis].count; axis++) {
            input -= (int32_t)position[axis] * axes[axis].input_stride;
            output -= (int32_t)position[axis] * axes[axis].output_stride;
            position[axis] = 0;
        }
        if (axis == copy->rank) return KL_OK;
        position[axis]++;
        input += axes[axis].input_stride;
        output += axes[axis].output_stride;
    }
}

KL_SHARED bool kl_strided_copy_check(const kl_model *model, const void *record) {
    const kl_strided_copy_record *copy = record;
    if (copy->rank > KL_MAX_RANK || !kl_in_payload(model, copy->axes, copy->rank * sizeof(kl_copy_axis), 4)) {
        return false;
    }
    const kl_copy_axis *axes = kl_constant_at(model, copy->axes);
    kl_reach input = {0, copy->run_bytes}, output = input;
    uint32_t written = copy->run_bytes;
    for (uint32_t axis = 0; axis < copy->rank; axis++) {
        kl_reach_along(&input, axes[axis].count, axes[axis].input_stride);
        kl_reach_along(&output, axes[axis].count, axes[axis].output_stride);
        written = kl_times(written, axes[axis].count);
    }
    /* An honest copy writes each byte once, which bounds the time that strides of zero could take. */
    return written != 0 && written <= model->header->arena_bytes && kl_reach_readable(model, copy->input, &input, 1) &&
           kl_reach_in_arena(model, copy->output, &output, 1);
}

/* Runtime: the interface between the runtime and a kernel. Kernel NAME defines kl_NAME_run and kl_NAME_check. */
#ifndef KL_KERNEL_H
#define KL_KERNEL_H

#include "kernlet.h"
#include "kl_compiler.h"
#include "kl_offsets.h"
#include "kl_select.h"

#define KL_DECLARE_KERNEL(name)                                                                                        \
    kl_status kl_##name##_run(kl_model *model, const void *record);                                                    \
    KL_COLD bool kl_##name##_check(const kl_model *model, const void *record)

/* Entries of a kernel table. The trusted form lets the linker drop the check. */
#define KL_CHECKED_KERNEL(id, name) {id, sizeof(kl_##name##_record), KL_TABLE_RUN(kl_##name), kl_##name##_check}
#define KL_TRUSTED_KERNEL(id, name) {id, sizeof(kl_##name##_record), KL_TABLE_RUN(kl_##name), NULL}
#define KL_TABLE_RUN(prefix) prefix##_run /* kl_float_mode.h replaces this */
#define KL_END_OF_KERNELS {0, 0, NULL, NULL}

/* Ends the table of an export that has assembly. The entry after the end is never read: it is there for the linker. */
#ifdef KL_ASSEMBLY_MARK
bool KL_ASSEMBLY_MARK(const kl_model *model, const void *record);
#define KL_END_OF_TUNED_KERNELS                                                                                        \
    KL_END_OF_KERNELS, {                                                                                               \
        0, 0, NULL, KL_ASSEMBLY_MARK                                                                                   \
    }
#else
#define KL_END_OF_TUNED_KERNELS KL_END_OF_KERNELS
#endif

KL_INLINE void *kl_arena_at(const kl_model *model, kl_ref ref) {
#if KL_FORMAT_2
    const kl_span *span = model->spans;
    while (ref < span->start) span++;
    return span->memory + (ref - span->start);
#else
    return model->arena + ref;
#endif
}

KL_INLINE const void *kl_constant_at(const kl_model *model, kl_ref ref) {
    return (const uint8_t *)model->header + (ref - KL_REF_PAYLOAD);
}

/* For an operand that may be either a constant or computed. */
KL_INLINE const void *kl_operand_at(const kl_model *model, kl_ref ref) {
    return ref >= KL_REF_PAYLOAD ? kl_constant_at(model, ref) : kl_arena_at(model, ref);
}

/* Makes `target` the next step. The number of backward jumps is limited, so that every payload ends. */
KL_INLINE kl_status kl_jump(kl_model *model, uint32_t target) {
    if (target < model->next_step) {
        if (model->jumps_left == 0) return KL_ERROR_LOOP_LIMIT;
        model->jumps_left--;
    }
    model->next_step = target;
    return KL_OK;
}

#endif

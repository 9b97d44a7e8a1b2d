/* Runtime: runs each step of an export with the FPU rounding to nearest and keeping subnormals, and then gives the
 * application its own mode back. Linking with -Ofast or -ffast-math adds start-up code that flushes subnormals to zero,
 * on a Cortex-M as on a desktop, and no macro tells of the linker's flags.
 *
 * Only the NAME.c of a model that uses the FPU includes this, before its table of kernels. */
#ifndef KL_FLOAT_MODE_H
#define KL_FLOAT_MODE_H

#include "kl_kernel.h"

/* KL_UNUSUAL_FLOAT_MODES has the bits that must be clear. */
#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FP)
#define KL_UNUSUAL_FLOAT_MODES 0x05C80000u /* AHP, FZ, RMode and FZ16 */
#define KL_GET_FLOAT_MODE(mode) __asm__ volatile("vmrs %0, fpscr" : "=r"(mode))
#define KL_SET_FLOAT_MODE(mode) __asm__ volatile("vmsr fpscr, %0" : : "r"(mode) : "memory")
#elif defined(__GNUC__) && defined(__SSE__)
#define KL_UNUSUAL_FLOAT_MODES 0xE040u /* FTZ, RC and DAZ */
#define KL_GET_FLOAT_MODE(mode) __asm__ volatile("stmxcsr %0" : "=m"(mode))
#define KL_SET_FLOAT_MODE(mode) __asm__ volatile("ldmxcsr %0" : : "m"(mode) : "memory")
#endif

#ifdef KL_UNUSUAL_FLOAT_MODES
KL_INLINE uint32_t kl_float_mode(void) {
    uint32_t mode;
    KL_GET_FLOAT_MODE(mode);
    return mode;
}

static KL_NOINLINE __attribute__((unused)) kl_status kl_run_in_usual_mode(kl_model *model, const void *record,
                                                                          kl_status (*run)(kl_model *, const void *)) {
    const uint32_t theirs = kl_float_mode(), usual = theirs & ~KL_UNUSUAL_FLOAT_MODES;
    KL_SET_FLOAT_MODE(usual);
    const kl_status status = run(model, record);
    KL_SET_FLOAT_MODE(theirs);
    return status;
}

/* From here on, declaring a kernel also defines what the table calls in its place. In the usual mode that is a test
 * and a jump, which is all that a model of many small steps can afford. */
#undef KL_DECLARE_KERNEL
#define KL_DECLARE_KERNEL(name)                                                                                        \
    kl_status kl_##name##_run(kl_model *model, const void *record);                                                    \
    static kl_status kl_##name##_in_usual_mode(kl_model *model, const void *record) {                                  \
        if (__builtin_expect(!(kl_float_mode() & KL_UNUSUAL_FLOAT_MODES), 1)) return kl_##name##_run(model, record);   \
        return kl_run_in_usual_mode(model, record, kl_##name##_run);                                                   \
    }                                                                                                                  \
    KL_COLD bool kl_##name##_check(const kl_model *model, const void *record)

#undef KL_TABLE_RUN
#define KL_TABLE_RUN(prefix) prefix##_in_usual_mode
#endif

#endif

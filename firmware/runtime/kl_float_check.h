/* Runtime: stops a build whose floats would differ from the simulator's, in spite of kl_float_rules.h.
 * Only a model that computes with floats includes this, so an integer model builds under any flags. */
#ifndef KL_FLOAT_CHECK_H
#define KL_FLOAT_CHECK_H

#include "kl_compiler.h"

#if defined(__FLT_EVAL_METHOD__) && (__FLT_EVAL_METHOD__ == 1 || __FLT_EVAL_METHOD__ == 2)
#error "this target keeps floats in a wider type, which changes a model's results: on x86, add -msse2 -mfpmath=sse"
#endif

#if defined(__SIZEOF_DOUBLE__) && __SIZEOF_DOUBLE__ != 8
#error "kernlet's float kernels need a double of 64 bits"
#endif

#if defined(__GNUC__) && !defined(__clang__)
/* GCC undoes -fsingle-precision-constant only inside functions. */
KL_INLINE void kl_check_constants(void) {
    typedef char needs_a_build_without_fsingle_precision_constant[sizeof(1.0) == sizeof(double) ? 1 : -1];
    (void)sizeof(needs_a_build_without_fsingle_precision_constant);
}
#elif defined(__clang__)
#define KL_FLOAT_ADVICE                                                                                                \
    "this model has floats, and Clang cannot undo -ffast-math, -Ofast or their parts on this target: "                 \
    "build kernlet's files without fast math"

#if !defined(__OPTIMIZE__) && (defined(__FAST_MATH__) || __FINITE_MATH_ONLY__)
#error "this model has floats, which -ffast-math would change: build kernlet's files without fast math"
#endif

#if __has_attribute(error)
void kl_floats_need_a_build_without_fast_math(void) __attribute__((error(KL_FLOAT_ADVICE)));
#else
void kl_floats_need_a_build_without_fast_math(void); /* defined nowhere */
#endif

KL_INLINE int kl_are_same_bits(float left, float right) {
    return kl_load_unaligned(&left) == kl_load_unaligned(&right);
}

/* Most parts of -ffast-math define no macro, so this asks the optimiser. It can know one of these answers in advance
 * only if it may ignore NaN, infinity, the sign of zero, the order of additions or the rounding of a division. */
__attribute__((used)) static void kl_probe_float_flags(float x) {
    const int is_nan = x != x, is_infinite = x * x == __builtin_inff();
    const int keeps_zero = kl_are_same_bits(x + 0.0f, x);
    const int regroups = kl_are_same_bits(x * 3 * 7, x * 21) | kl_are_same_bits(x + 3 + 7, x + 10) << 1;
    const int inverts = kl_are_same_bits(x / 3, x * (1.0f / 3));
    if (__builtin_constant_p(is_nan) || __builtin_constant_p(is_infinite) || __builtin_constant_p(keeps_zero) ||
        __builtin_constant_p(regroups) || __builtin_constant_p(inverts))
        kl_floats_need_a_build_without_fast_math();
}
#elif defined(__FAST_MATH__)
#error "this model has floats, which fast math would change: turn it off for kernlet's files"
#endif

#endif

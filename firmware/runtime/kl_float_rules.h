/* Runtime: makes the compiler round every float operation as it is written, whatever flags it was given.
 * kl_compiler.h includes this before any function. kl_float_check.h refuses the flags that cannot be undone. */
#ifndef KL_FLOAT_RULES_H
#define KL_FLOAT_RULES_H

#if defined(__clang__)
/* Clang honours this on desktops, but not on Arm. */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma clang diagnostic ignored "-Wunknown-pragmas"
#pragma float_control(precise, on)
#pragma clang diagnostic pop
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
/* "no-fast-math" alone would leave on those of its parts that were asked for by name. The pragmas hold only inside
 * functions, so a table of doubles must be local to one. */
#pragma GCC optimize("no-fast-math", "no-unsafe-math-optimizations", "no-associative-math", "no-reciprocal-math")
#pragma GCC optimize("no-finite-math-only", "signed-zeros", "no-single-precision-constant", "fp-contract=off")
#elif defined(_MSC_VER)
#pragma float_control(precise, on)
#pragma fp_contract(off)
#endif

/* Helium's float instructions flush subnormals to zero, and both compilers would still vectorise with them.
 * Clang has no pragma against that, but leaves alone any operation that may trap. */
#if defined(__ARM_FEATURE_MVE) && (__ARM_FEATURE_MVE & 2)
#if defined(__clang__)
#pragma clang fp exceptions(maytrap)
#else
#pragma GCC optimize("no-tree-vectorize")
#endif
#endif

/* A fused multiply-add rounds once where other cores round twice. Under -ffp-contract=fast, Clang fuses in spite of
 * every pragma, and no macro tells of that flag. So each product that is added to something goes through kl_rounded,
 * which hides where it came from. A build that is sure of its flags may define KL_NO_CONTRACTION, and keep its loops
 * open to the vectoriser. */
#if defined(__clang__) && !defined(KL_NO_CONTRACTION)
#if defined(__arm__) && defined(__ARM_FP)
#define KL_FLOAT_REGISTER "+t"
#define KL_DOUBLE_REGISTER "+w"
#define KL_FUSES_DOUBLES (__ARM_FP & 8)
#elif defined(__aarch64__)
#define KL_FLOAT_REGISTER "+w"
#define KL_DOUBLE_REGISTER "+w"
#define KL_FUSES_DOUBLES 1
#elif defined(__FMA__) || defined(__FMA4__)
#define KL_FLOAT_REGISTER "+x"
#define KL_DOUBLE_REGISTER "+x"
#define KL_FUSES_DOUBLES 1
#elif defined(__riscv_flen)
#define KL_FLOAT_REGISTER "+f"
#define KL_DOUBLE_REGISTER "+f"
#define KL_FUSES_DOUBLES (__riscv_flen >= 64)
#elif defined(__XTENSA__)
#define KL_FLOAT_REGISTER "+r" /* no macro tells whether it has an FPU */
#endif
#endif

#if defined(KL_FLOAT_REGISTER)
static inline __attribute__((always_inline)) float kl_rounded(float product) {
    __asm__("" : KL_FLOAT_REGISTER(product));
    return product;
}
#else
#define kl_rounded(product) (product)
#endif

#if defined(KL_FUSES_DOUBLES) && KL_FUSES_DOUBLES
static inline __attribute__((always_inline)) double kl_rounded_f64(double product) {
    __asm__("" : KL_DOUBLE_REGISTER(product));
    return product;
}
#else
#define kl_rounded_f64(product) (product)
#endif

#endif

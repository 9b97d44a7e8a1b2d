/* Runtime: the attributes, pragmas and built-in functions that differ between compilers. */
#ifndef KL_COMPILER_H
#define KL_COMPILER_H

/* The assembly uses r9, where Clang's -frwpi keeps the address of the variables. */
#if defined(__ARM_RWPI) && !defined(KL_PORTABLE)
#define KL_PORTABLE
#endif

/* 1 if the assembler was given no core, as under some Arduino cores. GCC then assumes an ARM7. */
#if defined(__ASSEMBLER__) && defined(__ARM_ARCH_4T__) && !defined(__linux__) && !defined(KL_PORTABLE)
#define KL_CORE_IS_UNKNOWN 1
#else
#define KL_CORE_IS_UNKNOWN 0
#endif

/* 1 where assembly for a Cortex-M can be built, and KL_PORTABLE does not turn it off. */
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && defined(__GNUC__) && !defined(KL_PORTABLE)
#define KL_CORTEX_M 1
#else
#define KL_CORTEX_M KL_CORE_IS_UNKNOWN
#endif

#ifndef __ASSEMBLER__

#include <stddef.h>
#include <stdint.h>

#include "kl_float_rules.h"

#if defined(__SIZEOF_INT__) && (__SIZEOF_INT__ < 4 || __SIZEOF_POINTER__ < 4)
#error "kernlet needs a 32-bit core, and this one (an AVR or an MSP430, say) has an int or a pointer of 16 bits"
#endif

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "a kernlet payload is little-endian"
#endif

/* KL_SHARED marks every definition with external linkage, so that the copies of the runtime in several exports
 * merge into one. Do not put it on a declaration: a weak reference does not pull an object out of a library. */
#if defined(__GNUC__) && !defined(_WIN32)
#define KL_SHARED __attribute__((weak))
#else
#define KL_SHARED
#endif

#if defined(__GNUC__)
#define KL_INLINE static inline __attribute__((always_inline))
#define KL_NOINLINE __attribute__((noinline))
#define KL_MAY_ALIAS __attribute__((may_alias))
/* Some bare-metal toolchains have no string.h, and a freestanding build would not inline a small memcpy. */
#define kl_memcpy __builtin_memcpy
#define kl_memmove __builtin_memmove
#define kl_memset __builtin_memset
#else
#include <string.h>
#define KL_INLINE static inline
#define KL_NOINLINE
#define KL_MAY_ALIAS
#define kl_memcpy memcpy
#define kl_memmove memmove
#define kl_memset memset
#endif

/* For aligned access to bytes of any other type. */
typedef uint16_t KL_MAY_ALIAS kl_halfword;
typedef uint32_t KL_MAY_ALIAS kl_word;

/* For any alignment. One instruction where the core allows it, and four byte accesses elsewhere. */
KL_INLINE uint32_t kl_load_unaligned(const void *from) {
    uint32_t word;
    kl_memcpy(&word, from, sizeof word);
    return word;
}

KL_INLINE void kl_store_unaligned(void *to, uint32_t word) {
    kl_memcpy(to, &word, sizeof word);
}

#endif

/* For code that an inference never runs. Clang would otherwise inline and unroll it as if it were hot. */
#if defined(__clang__)
#define KL_COLD __attribute__((minsize))
#else
#define KL_COLD
#endif

#endif

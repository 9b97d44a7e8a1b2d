/* Assembly macros for all instruction sets. Every assembly file includes this first, outside its #if KL_HAS_ISA. */
#ifndef KL_ASSEMBLY_H
#define KL_ASSEMBLY_H

#include "kl_compiler.h"
#include "kl_offsets.h"
#include "kl_select.h"

/* clang-format off */

/* Without this note, even an empty file asks a desktop linker for an executable stack. */
#if defined(__ELF__) && defined(__linux__)
    .section .note.GNU-stack, "", %progbits
#endif

/* What the flags leave out is assembled all the same, and the linker drops the loops that the C does not call.
 * The object must not claim those extensions, or the linker would take the whole firmware to have them. */
#if KL_CORE_IS_UNKNOWN
    .arch armv7e-m
    .object_arch armv4t
#endif
#if KL_HAS_VFP && !defined(__ARM_FP)
    .fpu fpv4-sp-d16
    .eabi_attribute Tag_FP_arch, 0
    .eabi_attribute Tag_ABI_HardFP_use, 0
#endif

#if KL_CORTEX_M
    .syntax unified
    .thumb
#endif

#if defined(__GNUC__)
/* A section per function lets the linker drop it. It is weak for the reason given at KL_SHARED. */
.macro kl_function name
    .section .text.\name, "ax", %progbits
    .balign 4
    .weak \name
    .type \name, %function
\name:
.endm

.macro kl_end name
    .size \name, . - \name
.endm

/* See KL_MARK_OF. */
.macro kl_mark name, is_built
    .if \is_built
    .pushsection .rodata.kl_marks, "a", %progbits
    .weak \name
\name:
    .popsection
    .endif
.endm
#if KL_CORTEX_M || KL_HAS_RV32
    kl_mark KL_MARK_OF(helium), KL_HAS_HELIUM
    kl_mark KL_MARK_OF(dsp), KL_HAS_DSP
    kl_mark KL_MARK_OF(armv6m), KL_ONLY_ARMV6M
    kl_mark KL_MARK_OF(armv7m), KL_HAS_ARMV6M
    kl_mark KL_MARK_OF(rv32), KL_HAS_RV32
#endif

/* These three emit no code. They stop the build if kl_offsets.h disagrees with a load that takes fields by position. */
.macro kl_expect_equal first, second
    .if (\first) != (\second)
    .error "a struct in kl_offsets.h is not laid out as this code reads it"
    .endif
.endm

/* The fields are consecutive words of the struct. */
.macro kl_expect_adjacent type, first, rest:vararg
    .set .Lkl_expected, .L\type\()_\first
    .irp field, \first, \rest
    kl_expect_equal .L\type\()_\field, .Lkl_expected
    .set .Lkl_expected, .Lkl_expected + 4
    .endr
.endm

/* The fields are the first words of the struct. */
.macro kl_expect_words type, first, rest:vararg
    kl_expect_equal .L\type\()_\first, 0
    kl_expect_adjacent \type, \first, \rest
.endm
#endif

/* clang-format on */

#endif

/* Microkernel: kl_add_scaled_rows.h for the Cortex-M FPU.
 *
 * Sixteen sums stay in registers through all the rows, so a product costs one load. A multiply-accumulate is a VMUL and
 * a VADD, because VFMA would round only once. The factor comes through a core register, where its test is cheap.
 *   r0 sums   r1 the block's first row   r2 factors   r3 columns left   r4 rows   r5, r6 strides in bytes
 *   r7 rows left   r8 the row   r12 its factor   s0-s7 values, and then products   s8 the factor   s16-s31 the sums */
#include "kl_assembly.h"

#if KL_HAS_VFP

KL_USE_LAYOUT(kl_scaled_rows)

.macro scale value, sum
  .ifnb \sum
    vmul.f32 \value, \value, s8
  .endif
.endm

.macro gather product, sum
  .ifnb \sum
    vadd.f32 \sum, \sum, \product
  .endif
.endm

/* Adds s0, s1 and so on, times the factor, to up to eight sums. */
.macro accumulate a, b, c, d, e, f, g, h
    .irp operation, scale, gather
    \operation s0, \a
    \operation s1, \b
    \operation s2, \c
    \operation s3, \d
    \operation s4, \e
    \operation s5, \f
    \operation s6, \g
    \operation s7, \h
    .endr
.endm

.macro block width, sums, values, registers:vararg
    vldmia r0, {\sums}
    mov r7, r4
    mov r8, r1
    mov r12, r2
1:  ldr lr, [r12]
    add r12, r12, r6
    cmn lr, lr
    beq 2f
    vmov s8, lr
    vldmia r8, {\values}
    accumulate \registers
  .if \width == 16
    add lr, r8, #32
    vldmia lr, {\values}
    accumulate s24, s25, s26, s27, s28, s29, s30, s31
  .endif
2:  add r8, r8, r5
    subs r7, r7, #1
    bne 1b
    vstmia r0!, {\sums}
    adds r1, r1, #4 * \width
.endm

kl_function kl_add_scaled_rows_vfp
    push {r4-r8, lr}
    kl_expect_words kl_scaled_rows, width, count, row_stride, factor_stride
    ldm r3, {r3-r6}
    lsls r5, r5, #2
    lsls r6, r6, #2
    subs r3, r3, #16
    blo 4f
    vpush {s16-s31}
3:  block 16, s16-s31, s0-s7, s16, s17, s18, s19, s20, s21, s22, s23
    subs r3, r3, #16
    bhs 3b
    vpop {s16-s31}
4:  lsls r7, r3, #28
    bpl 5f
    vpush {s16-s23}
    block 8, s16-s23, s0-s7, s16, s17, s18, s19, s20, s21, s22, s23
    vpop {s16-s23}
5:  lsls r7, r3, #29
    bpl 6f
    block 4, s12-s15, s0-s3, s12, s13, s14, s15
6:  lsls r7, r3, #30
    bpl 7f
    block 2, s12-s13, s0-s1, s12, s13
7:  lsls r7, r3, #31
    bpl 8f
    block 1, s12, s0, s12
8:  pop {r4-r8, pc}
kl_end kl_add_scaled_rows_vfp

#endif

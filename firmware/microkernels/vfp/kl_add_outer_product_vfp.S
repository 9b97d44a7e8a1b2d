/* Microkernel: kl_add_outer_product.h for the Cortex-M FPU.
 *
 * A strip of the right vector stays in registers while it goes down the rows, so a sum costs one load and one store. A
 * multiply-accumulate is a VMUL and a VADD, because VFMA would round only once.
 *   r0 the strip's first sums   r1 left   r2 right   r3 rows   r4 columns left   r5 a row's bytes   r6 rows left
 *   r7 the row's sums   r12 its element of left   lr its factor's bits, and then a place in the row
 *   s0-s7 sums   s8-s11 products   s12 the factor   s13 the scale   s16-s31 the strip */
#include "kl_assembly.h"

#if KL_HAS_VFP

KL_USE_LAYOUT(kl_gradient)

.macro add_four sum0, sum1, sum2, sum3, a, b, c, d
    vmul.f32 s8, s12, \a
    vmul.f32 s9, s12, \b
    vmul.f32 s10, s12, \c
    vmul.f32 s11, s12, \d
    vadd.f32 \sum0, \sum0, s8
    vadd.f32 \sum1, \sum1, s9
    vadd.f32 \sum2, \sum2, s10
    vadd.f32 \sum3, \sum3, s11
.endm

.macro add_to_row width
  .if \width == 16
    mov lr, r7
    vldmia lr, {s0-s7}
    add_four s0, s1, s2, s3, s16, s17, s18, s19
    add_four s4, s5, s6, s7, s20, s21, s22, s23
    vstmia lr!, {s0-s7}
    vldmia lr, {s0-s7}
    add_four s0, s1, s2, s3, s24, s25, s26, s27
    add_four s4, s5, s6, s7, s28, s29, s30, s31
    vstmia lr, {s0-s7}
  .elseif \width == 4
    vldmia r7, {s0-s3}
    add_four s0, s1, s2, s3, s4, s5, s6, s7
    vstmia r7, {s0-s3}
  .else
    vmul.f32 s8, s12, s4
    vldr s0, [r7]
    vadd.f32 s0, s0, s8
    vstr s0, [r7]
  .endif
.endm

/* As many strips of that width as there are, which is at least one. */
.macro strips width, values
1:  vldmia r2!, {\values}
    mov r6, r3
    mov r7, r0
    mov r12, r1
2:  vldmia r12!, {s12}
    vmul.f32 s12, s13, s12
    vmov lr, s12
    cmn lr, lr
    beq 3f
    add_to_row \width
3:  add r7, r7, r5
    subs r6, r6, #1
    bne 2b
    adds r0, r0, #4 * \width
    subs r4, r4, #\width
    cmp r4, #\width
    bhs 1b
.endm

kl_function kl_add_outer_product_vfp
    push {r4-r7, lr}
    vldr s13, [r2]
    kl_expect_words kl_gradient, left, right, rows, columns
    ldm r1, {r1-r4}
    lsls r5, r4, #2
    cmp r4, #16
    blo 4f
    vpush {s16-s31}
    strips 16, s16-s31
    vpop {s16-s31}
4:  cmp r4, #4
    blo 5f
    strips 4, s4-s7
5:  cbz r4, 6f
    strips 1, s4
6:  pop {r4-r7, pc}
kl_end kl_add_outer_product_vfp

#endif

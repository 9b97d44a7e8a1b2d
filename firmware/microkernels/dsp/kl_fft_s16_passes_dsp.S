/* Microkernel: kl_fft_s16_passes.h for the DSP extension. A complex number stays packed in one register, so a sum of
 * two is one instruction, and a product is two and its packing.
 *
 * In every loop:   r4 the turns that are left, in its top half, over twice the factor of a share
 *                  r5 0x8000, which rounds a share   r7, r8, r10, r11 the legs   r12 a temporary */
#include "kl_assembly.h"

#if KL_HAS_DSP

#define ONE_TURN 0x10000

/* Sets r4 and r5 for `turns` turns, which is a register. */
.macro prepare radix, turns
    movw    r4, #2 * (32767 / \radix)
    add     r4, r4, \turns, lsl #16
    sub     r4, #ONE_TURN
    mov     r5, #0x8000
.endm

/* The doubled factor leaves each rounded part in the top half of its product. */
.macro share point
    smlabb  r12, \point, r4, r5
    smlatb  \point, \point, r4, r5
    pkhtb   \point, \point, r12, asr #16
.endm

/* r6 is 0x4000, which rounds. */
.macro turn point, twiddle
    smlsd   r12, \point, \twiddle, r6
    smladx  \point, \point, \twiddle, r6
    lsr     r12, r12, #15
    pkhbt   \point, r12, \point, lsl #1
.endm

/* Leaves the four results in r12, r10, r11 and r7. */
.macro join_4
    sadd16  r12, r7, r10
    ssub16  r7, r7, r10
    sadd16  r10, r8, r11
    ssub16  r8, r8, r11
    ssub16  r11, r12, r10
    sadd16  r12, r12, r10
    ssax    r10, r7, r8
    sasx    r7, r7, r8
.endm

/* r0, r3 the legs' next points   r1 order   r2 output */
kl_function kl_fft_s16_gather_2_dsp
    push    {r4-r8, lr}
    prepare 2, r3
    ldm     r0, {r0, r3}
1:  ldr     r7, [r0], #4
    ldr     r8, [r3], #4
    ldrh    r6, [r1], #2
    share   r7
    add     r6, r2, r6, lsl #2
    share   r8
    sadd16  r12, r7, r8
    ssub16  r7, r7, r8
    str     r12, [r6]
    str     r7, [r6, #4]
    subs    r4, #ONE_TURN
    bcs     1b
    pop     {r4-r8, pc}
kl_end kl_fft_s16_gather_2_dsp

/* r0, r3, r6, lr the legs' next points   r1 order   r2 output */
kl_function kl_fft_s16_gather_4_dsp
    push    {r4-r8, r10, r11, lr}
    prepare 4, r3
    ldm     r0, {r0, r3, r6, lr}
1:  ldr     r7, [r0], #4
    ldr     r8, [r3], #4
    ldr     r10, [r6], #4
    ldr     r11, [lr], #4
    share   r7
    share   r8
    share   r10
    share   r11
    join_4
    ldrh    r8, [r1], #2
    add     r8, r2, r8, lsl #2
    subs    r4, #ONE_TURN
    str     r12, [r8]
    str     r10, [r8, #4]
    str     r11, [r8, #8]
    str     r7, [r8, #12]
    bcs     1b
    pop     {r4-r8, r10, r11, pc}
kl_end kl_fft_s16_gather_4_dsp

/* A group's first butterfly has no twiddles, and enters the loop after the products.
 *
 * r0, r3 the first and the third leg   r1 twiddles   r2 bytes between legs   lr a twiddle, as is r7 before its leg
 * The stack has the first twiddle, the end, and r4 as a group starts. */
kl_function kl_fft_s16_stage_4_dsp
    push    {r4-r8, r10, r11, lr}
    prepare 4, r2
    push    {r1, r3, r4}
    mov     r6, #0x4000
    lsls    r2, #2
1:  add     r3, r0, r2, lsl #1
    ldr     r1, [sp]
    ldr     r4, [sp, #8]
    ldr     r7, [r0]
    ldr     r8, [r0, r2]
    ldr     r10, [r3]
    ldr     r11, [r3, r2]
    share   r8
    share   r10
    share   r11
    b       3f
2:  ldr     r8, [r0, r2]
    ldr     r10, [r3]
    ldr     r11, [r3, r2]
    ldr     r7, [r1], #4
    ldr     lr, [r1], #4
    share   r8
    turn    r8, r7
    share   r10
    turn    r10, lr
    ldr     lr, [r1], #4
    ldr     r7, [r0]
    share   r11
    turn    r11, lr
3:  share   r7
    join_4
    str     r10, [r0, r2]
    str     r7, [r3, r2]
    str     r12, [r0], #4
    str     r11, [r3], #4
    subs    r4, #ONE_TURN
    bcs     2b
    ldr     r1, [sp, #4]
    adds    r0, r3, r2
    cmp     r0, r1
    bne     1b
    add     sp, #12
    pop     {r4-r8, r10, r11, pc}
kl_end kl_fft_s16_stage_4_dsp

/* r0, r2 the low and the high bin   r1 twiddles   r3 zero   r7, r8 their values   lr a twiddle */
kl_function kl_fft_s16_split_dsp
    push    {r4-r8, lr}
    lsrs    r3, r2, #1
    prepare 2, r3
    mov     r6, #0x4000
    add     r2, r0, r2, lsl #2
    ldr     r7, [r0]
    movs    r3, #0
    share   r7
    add     r8, r7, r7, lsr #16
    sub     r7, r7, r7, lsr #16
    uxth    r8, r8
    uxth    r7, r7
    str     r8, [r0], #4
    str     r7, [r2], #-4
1:  ldr     r7, [r0]
    ldr     r8, [r2]
    ldr     lr, [r1], #4
    share   r7
    ssub16  r12, r3, r8
    smlabb  r8, r8, r4, r5
    smlatb  r12, r12, r4, r5
    pkhtb   r12, r12, r8, asr #16
    ssub16  r8, r7, r12
    sadd16  r7, r7, r12
    turn    r8, lr
    shadd16 r12, r7, r8
    shsub16 lr, r7, r8
    shsub16 r8, r8, r7
    pkhbt   r8, lr, r8
    str     r12, [r0], #4
    str     r8, [r2], #-4
    subs    r4, #ONE_TURN
    bcs     1b
    pop     {r4-r8, pc}
kl_end kl_fft_s16_split_dsp

#endif

/* Microkernel: kl_sample_pairs.h for the DSP extension. */
#include "kl_assembly.h"

#if KL_HAS_DSP

/* Runs `block` for each `size` words of the count, and then `single` for each that is left. */
.macro in_blocks count, size, block, single
    subs    \count, #\size
    bcc     2f
1:  \block
    subs    \count, #\size
    bcs     1b
2:  adds    \count, #\size
    beq     4f
3:  \single
    subs    \count, #1
    bne     3b
4:
.endm

/* r0 output   r1 input   r2 words left   r3 weights   r4-r7 samples   r8, r10, r11, lr weights */
.macro taper pair, weights
    smulbb  r12, \pair, \weights
    smultt  \pair, \pair, \weights
    lsr     r12, r12, #14
    pkhbt   \pair, r12, \pair, lsl #16 - 14
    str     \pair, [r0], #4
.endm

.macro taper_8
    .rept 2
    ldm     r1!, {r4-r7}
    ldm     r3!, {r8, r10, r11, lr}
    taper   r4, r8
    taper   r5, r10
    taper   r6, r11
    taper   r7, lr
    .endr
.endm

.macro taper_1
    ldr     r4, [r1], #4
    ldr     r8, [r3], #4
    taper   r4, r8
.endm

kl_function kl_taper_pairs_dsp
    push    {r4-r8, r10, r11, lr}
    in_blocks r2, 8, taper_8, taper_1
    pop     {r4-r8, r10, r11, pc}
kl_end kl_taper_pairs_dsp

/* r0 the bits so far   r1 words left   r2 input   r3 zero. SSUB16 flags the halves whose negation is not negative. */
.macro magnitude pair
    ssub16  r12, r3, \pair
    sel     \pair, r12, \pair
    orr     r0, \pair
.endm

.macro magnitude_8
    ldm     r2!, {r4-r8, r10, r11, lr}
    .irp pair, r4, r5, r6, r7, r8, r10, r11, lr
    magnitude \pair
    .endr
.endm

.macro magnitude_1
    ldr     r4, [r2], #4
    magnitude r4
.endm

kl_function kl_magnitude_bits_dsp
    push    {r4-r8, r10, r11, lr}
    mov     r2, r0
    movs    r0, #0
    movs    r3, #0
    in_blocks r1, 8, magnitude_8, magnitude_1
    pop     {r4-r8, r10, r11, pc}
kl_end kl_magnitude_bits_dsp

/* r0 output   r1 input   r2 words left   r3 shift   r12 the bits that the low half spills into the high one */
.macro shift pair
    lsl     \pair, r3
    bic     \pair, r12
    str     \pair, [r0], #4
.endm

.macro shift_8
    ldm     r1!, {r4-r8, r10, r11, lr}
    .irp pair, r4, r5, r6, r7, r8, r10, r11, lr
    shift   \pair
    .endr
.endm

.macro shift_1
    ldr     r4, [r1], #4
    shift   r4
.endm

kl_function kl_shift_pairs_dsp
    push    {r4-r8, r10, r11, lr}
    mov     r12, #0x10000
    lsl     r12, r3
    sub     r12, #0x10000
    in_blocks r2, 8, shift_8, shift_1
    pop     {r4-r8, r10, r11, pc}
kl_end kl_shift_pairs_dsp

/* r0 output   r1 input   r2 words left */
.macro square pair
    smuad   \pair, \pair, \pair
    str     \pair, [r0], #4
.endm

.macro square_8
    ldm     r1!, {r3-r8, r12, lr}
    .irp pair, r3, r4, r5, r6, r7, r8, r12, lr
    square  \pair
    .endr
.endm

.macro square_1
    ldr     r3, [r1], #4
    square  r3
.endm

kl_function kl_square_pairs_dsp
    push    {r4-r8, lr}
    in_blocks r2, 8, square_8, square_1
    pop     {r4-r8, pc}
kl_end kl_square_pairs_dsp

#endif

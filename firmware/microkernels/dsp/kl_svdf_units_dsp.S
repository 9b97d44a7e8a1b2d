/* Microkernels: kl_svdf_units.h for the DSP extension. */
#include "kl_assembly.h"

#if KL_HAS_DSP

KL_USE_LAYOUT(kl_svdf_record)

/* Each word of the state moves up by one value while it is in a register for its products.
 *
 * r0 features    r1 weights    r2 state    r3 words left    r4, r5 old state    r6, r7 weights    r8 the value that
 * moves into the next word    r9 the sum    r10 its high word, or a half    r11 moved state    r12 a half
 * lr filters left
 *
 * The frame is a copy of the record from `output` on, which the weights would drive out of a small cache. */
#define FIELD(name) (KL_OFFSET(kl_svdf_record, name) - KL_OFFSET(kl_svdf_record, output))

.macro word bits, old, weights
    orr     r11, r8, \old, lsl #\bits
    str     r11, [r2], #4
    lsr     r8, \old, #32 - \bits
    .if \bits == 8
    sxtb16  r10, r11
    sxtb16  r12, \weights
    smlad   r9, r10, r12, r9
    sxtb16  r10, r11, ror #8
    sxtb16  r12, \weights, ror #8
    smlad   r9, r10, r12, r9
    .else
    smlald  r9, r10, r11, \weights
    .endif
.endm

.macro units bits
    push    {r4-r11, lr}
    kl_expect_words kl_svdf_record, features, state, filters, output, units, rank, words, multiplier, output_offset, \
        shift, state_zero_point
    adds    r2, #KL_OFFSET(kl_svdf_record, units)
    ldm     r2, {r6-r12}
    ldr     r5, [sp, #36] /* the output */
    add     r6, r5
    push    {r5-r12}
    mov     r2, r3
1:  ldr     r9, [r1], #4
    ldr     lr, [sp, #FIELD(rank)]
    .if \bits == 16
    asr     r10, r9, #31
    .endif
2:  ldr     r3, [sp, #FIELD(words)]
    .if \bits == 8
    ldr     r4, [sp, #FIELD(state_zero_point)]
    ldrb    r8, [r0], #1
    add     r8, r4
    uxtb    r8, r8
    .else
    ldrh    r8, [r0], #2
    .endif
    lsrs    r3, #1
    bcs     5f
3:  ldr     r4, [r2]
    ldr     r5, [r2, #4]
    ldr     r7, [r1, #4]
    ldr     r6, [r1], #8
    word    \bits, r4, r6
    word    \bits, r5, r7
    subs    r3, #1
    bne     3b
4:  subs    lr, lr, #1
    bne     2b
    .if \bits == 16
    cmp     r10, r9, asr #31
    itt     ne
    mvnne   r9, #0x80000000
    eorne   r9, r9, r10, asr #31
    .endif
    ldr     r3, [sp, #FIELD(multiplier)]
    ldr     r4, [sp, #FIELD(shift)]
    ldr     r5, [sp, #FIELD(output_offset)]
    ldr     r6, [sp, #FIELD(output)]
    ldr     r7, [sp, #FIELD(units)] /* now the end of the output */
    smmlar  r3, r9, r3, r9
    add     r3, r3, r3, asr #31
    asrs    r3, r4
    adds    r3, r5
    ssat    r3, #8, r3, asr #1
    strb    r3, [r6], #1
    str     r6, [sp, #FIELD(output)]
    cmp     r6, r7
    bne     1b
    add     sp, #32
    pop     {r4-r11, pc}

5:  ldr     r4, [r2]
    ldr     r6, [r1], #4
    word    \bits, r4, r6
    bne     3b
    b       4b
.endm

kl_function kl_svdf_s8_units_dsp
    units   8
kl_end kl_svdf_s8_units_dsp

kl_function kl_svdf_s16_units_dsp
    units   16
kl_end kl_svdf_s16_units_dsp

#endif

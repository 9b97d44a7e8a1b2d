/* Microkernel: kl_band_sums.h for the DSP extension. A band's rising sum is the start of the next one's falling sum.
 *
 * r0 output   r1 the next bin   r2 bands   r3 weights   r4, r5 the falling sum   r6, r7 the rising sum
 * r8 bins left   r10 an energy   r11, r12 its weights   lr bands left
 * The stack has the input, and then the channel count as the caller left it. */
#include "kl_assembly.h"

#if KL_HAS_DSP

KL_USE_LAYOUT(kl_band_of_bins)

#define CHANNELS 36

.macro add_bin
    ldr     r10, [r1], #4
    ldrh    r11, [r3], #2
    ldrh    r12, [r3], #2
    umlal   r4, r5, r10, r11
    umlal   r6, r7, r10, r12
.endm

kl_function kl_band_sums_dsp
    push    {r1, r4-r8, r10, r11, lr}
    ldr     lr, [sp, #CHANNELS]
1:  ldrh    r8, [r2, #KL_OFFSET(kl_band_of_bins, width)]
    ldr     r1, [sp]
    kl_expect_words kl_band_of_bins, start
    ldrh    r10, [r2], #KL_SIZE(kl_band_of_bins)
    mov     r4, r6
    mov     r5, r7
    add     r1, r1, r10, lsl #2
    movs    r6, #0
    movs    r7, #0
    lsrs    r8, #1
    bcc     2f
    add_bin
2:  beq     4f
3:  add_bin
    add_bin
    subs    r8, #1
    bne     3b
    /* The first band's falling sum belongs to no channel, so the second overwrites it. */
4:  ldr     r10, [sp, #CHANNELS]
    str     r4, [r0]
    str     r5, [r0, #4]
    cmp     r10, lr
    it      ne
    addne   r0, #8
    subs    lr, #1
    bcs     1b
    pop     {r1, r4-r8, r10, r11, pc}
kl_end kl_band_sums_dsp

#endif

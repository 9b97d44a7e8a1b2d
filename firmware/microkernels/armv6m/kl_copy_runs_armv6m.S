/* Microkernel: kl_copy_runs.h for Armv6-M. */
#include "kl_assembly.h"

#if KL_HAS_ARMV6M

KL_USE_LAYOUT(kl_copy_axis)

/* LDM and STM take a cycle for each word where single accesses take two. Other runs go to the twin.
 *
 * r0 output   r1 input   r2 runs left   r3 bytes left of a run   r4-r7 data
 * r8 bytes of a run      r12 and lr the gaps between runs, in the input and the output */
.macro move registers:vararg
    ldm     r1!, {\registers}
    stm     r0!, {\registers}
.endm

kl_function kl_copy_runs_armv6m
    push    {r4-r7, lr}
    ldr     r4, [r2, #KL_OFFSET(kl_copy_axis, input_stride)]
    ldr     r5, [r2, #KL_OFFSET(kl_copy_axis, output_stride)]
    mov     r6, r0
.irp register, r1, r3, r4, r5
    orrs    r6, \register
.endr
    lsls    r6, #30
    bne     8f
    cmp     r3, #4
    beq     8f
    ldr     r2, [r2, #KL_OFFSET(kl_copy_axis, count)]
    subs    r4, r4, r3
    subs    r5, r5, r3
    mov     r12, r4
    mov     lr, r5
    mov     r4, r8
    push    {r4}
    mov     r8, r3
1:  mov     r3, r8
    subs    r3, #32
    blo     3f
2:  move    r4-r7
    move    r4-r7
    subs    r3, #32
    bhs     2b
3:  lsls    r3, #28
    bcc     4f
    move    r4-r7
4:  beq     6f
    bpl     5f
    move    r4, r5
5:  lsls    r3, #2
    bcc     6f
    move    r4
6:  add     r1, r12
    add     r0, lr
    subs    r2, #1
    bne     1b
    pop     {r4}
    mov     r8, r4
    pop     {r4-r7, pc}
8:  sub     sp, #4                  /* C expects a stack that is aligned to 8 */
    bl      kl_copy_runs_portable
    add     sp, #4
    pop     {r4-r7, pc}
kl_end kl_copy_runs_armv6m

#endif

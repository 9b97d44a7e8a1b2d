/* Reset and faults on RV32, in machine mode. Interrupts stay masked. */
    .option arch, +zicsr

    .equ PAINT, 0x5AC3A53C

.macro function name
    .balign 4
    .global \name
    .type \name, %function
\name:
.endm

    .section .start, "ax", %progbits

function kl_reset
    la sp, kl_stack_top
    la t0, kl_fault
    csrw mtvec, t0
    tail kl_main

function kl_fault
    la sp, kl_stack_top
    csrr a0, mepc
    tail kl_main_after_fault

/* Finds the lowest word that is not paint, then paints from there up to the caller. t0 walks. */
function kl_stack_used
    la t0, kl_stack_bottom - 4
    li t1, PAINT
1:  addi t0, t0, 4
    bgeu t0, sp, 2f
    lw t2, 0(t0)
    beq t2, t1, 1b
2:  sub a0, sp, t0
3:  bgeu t0, sp, 4f
    sw t1, 0(t0)
    addi t0, t0, 4
    j 3b
4:  ret

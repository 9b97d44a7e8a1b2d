/* Reset and faults on every Cortex-M, in the instructions of Armv6-M. Interrupts stay masked. */
    .syntax unified
    .thumb

    .equ PAINT, 0x5AC3A53C
    .equ CCR, 0xE000ED14
    .equ CPACR, 0xE000ED88
    .equ FPCCR, 0xE000EF34

.macro function name
    .global \name
    .type \name, %function
\name:
.endm

    .section .start, "ax", %progbits
    .word kl_stack_top
    .word kl_reset
    .word kl_board_nmi
    .rept 13
    .word kl_fault
    .endr

function kl_reset
    cpsid i
#ifdef __ARM_FEATURE_MVE
    ldr r0, =CCR
    ldr r1, [r0]
    ldr r2, =1 << 19 /* LOB: without this cache, a low-overhead loop pays for its branch at every pass */
    orrs r1, r2
    str r1, [r0]
#endif
#ifdef __ARM_FP
    ldr r0, =CPACR
    ldr r1, =0xF << 20 /* full access to the FPU */
    str r1, [r0]
    ldr r0, =FPCCR
    ldr r1, =1 << 31 /* no lazy stacking, which would outlive the frame that kl_fault drops */
    str r1, [r0]
    dsb
    isb
#endif
    bl kl_main

/* Returns from the exception into kl_main_after_fault, through a new frame at the top of the stack. */
    .weak kl_board_nmi
    .type kl_board_nmi, %function
kl_board_nmi:
function kl_fault
    movs r0, #0 /* the faulting address, which is lost if the stack overflowed */
    ldr r1, =kl_stack_bottom
    mov r2, sp
    cmp r2, r1
    blo 1f
    ldr r0, [r2, #24]
1:  ldr r2, =kl_stack_top - 32
    mov sp, r2
    str r0, [r2]
    ldr r0, =kl_main_after_fault
    subs r0, #1 /* a stacked address has no Thumb bit */
    str r0, [r2, #24]
    ldr r0, =1 << 24 /* xPSR: Thumb, and nothing else */
    str r0, [r2, #28]
    mov r0, lr
    movs r1, #0x10 /* the frame has no floats */
    orrs r0, r1
    bx r0

/* Finds the lowest word that is not paint, then paints from there up to the caller. r1 walks, r3 is the caller's sp. */
function kl_stack_used
    ldr r1, =kl_stack_bottom - 4
    ldr r2, =PAINT
    mov r3, sp
1:  adds r1, #4
    cmp r1, r3
    bhs 2f
    ldr r0, [r1]
    cmp r0, r2
    beq 1b
2:  subs r0, r3, r1
3:  cmp r1, r3
    bhs 4f
    stmia r1!, {r2}
    b 3b
4:  bx lr

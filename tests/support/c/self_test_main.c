/* The firmware of bare_export.py: runs the self-test of an export named `model`, and ends QEMU with the result. */
#include "interrupts.h"
#include "model.h"

enum { FAULTED = 100, NEVER_INTERRUPTED = 101, RULE_BROKEN = 102 };

void start(void);
void fault(void);

#if defined(__arm__)
extern uint32_t stack_top[];
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {(void (*)(void))(uint32_t)stack_top,
                                                                                   start, fault, fault};

static void leave(uint32_t status) {
    const uint32_t block[] = {0x20026, status};
    __asm__ volatile("mov r1, %0\n movs r0, #0x20\n bkpt 0xAB" ::"r"(block) : "r0", "r1", "memory");
}
#elif defined(__XTENSA__)
/* QEMU's core leaves reset in its exception state, where every fault comes to the double exception's vector. */
__asm__(".section .vectors, \"ax\"\n .align 4\n 1: .word stack_top\n .org 0x70\n call0 fault\n"
        ".org 0x80\n .global reset\n reset: l32r a1, 1b\n call0 start\n .text");

static void leave(uint32_t status) {
    __asm__ volatile("mov a3, %0\n movi a2, 1\n simcall" ::"r"(status) : "a2", "a3");
}
#endif

void fault(void) {
    leave(FAULTED);
}

__attribute__((noinline)) static uint32_t test(void) {
    kl_status status = model_init();
    if (status == KL_OK) status = model_self_test();
    return (uint32_t)status;
}

#if defined(__arm__)
/* With -DFLOAT_MODE=BITS, the application has set those in FPSCR, and must find them set afterwards. */
static uint32_t test_in_float_mode(void) {
#ifdef FLOAT_MODE
    uint32_t mode;
    __asm__ volatile("vmrs %0, fpscr\n orr %0, %1\n vmsr fpscr, %0" : "=&r"(mode) : "r"(FLOAT_MODE) : "memory");
    const uint32_t status = test();
    __asm__ volatile("vmrs %0, fpscr" : "=r"(mode) : : "memory");
    broken_rules += (mode & FLOAT_MODE) != FLOAT_MODE;
    return status;
#else
    return test();
#endif
}
#endif

void start(void) {
#if defined(__arm__)
#ifdef __ARM_FP
    REGISTER(0xE000ED88) = 0xF << 20; /* full access to the FPU */
    __asm__ volatile("dsb\n isb" ::: "memory");
#endif
    uint32_t memory[VECTOR_WORDS];
    start_interrupts(memory);
    const uint32_t status = test_in_float_mode();
    stop_interrupts();
    leave(status ? status : !interrupts_taken ? NEVER_INTERRUPTED : broken_rules ? RULE_BROKEN : 0);
#else
    leave(test());
#endif
}

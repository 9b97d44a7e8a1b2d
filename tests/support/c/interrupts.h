/* A timer that interrupts every few hundred instructions, under QEMU's -icount. Its handler does all that a real one
 * may: it overwrites the stack below, and whatever a function may leave changed. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

enum { VECTOR_WORDS = 64 + 16 }; /* of RAM for start_interrupts, which finds an aligned table in them */

volatile uint32_t interrupts_taken, broken_rules;

/* The period varies, so that a loop is not always stopped at the same place. */
static inline __attribute__((always_inline)) uint32_t take_interrupt(void) {
    volatile uint32_t below[16];
    for (int at = 0; at < 16; at += 3) below[at] = 0xDEADBEEF;
    (void)below;
    return 256 + ++interrupts_taken * 37 % 101;
}

#if defined(__arm__)
#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define SYST_CVR REGISTER(0xE000E018)
#define CCR REGISTER(0xE000ED14)
#define VTOR REGISTER(0xE000ED08)
#define NVIC_ICER(word) REGISTER(0xE000E180 + 4 * (word))

enum { RESERVED_VALUE = 0x09090909, CCR_UNALIGN_TRP = 1 << 3, SYSTICK = 15 };

static void on_tick(void) {
#ifdef R9_IS_RESERVED
    uint32_t r9;
    __asm__ volatile("mov %0, r9" : "=l"(r9));
    broken_rules += r9 != RESERVED_VALUE;
#endif
    SYST_RVR = take_interrupt();
#ifdef __ARM_FEATURE_DSP
    __asm__ volatile("usub8 r0, r0, r0" : : : "r0", "cc"); /* sets the GE flags */
#endif
#ifdef __ARM_FP
    __asm__ volatile("vldmia %0, {s0-s15}\n\tvcmp.f32 s0, s1"
                     :
                     : "r"(VTOR)
                     : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7");
#endif
}

static uint32_t quiet_vectors;

static void start_interrupts(uint32_t *memory) {
    volatile uint32_t *vectors = (uint32_t *)(((uint32_t)memory + 255) & ~255u);
    quiet_vectors = VTOR;
    for (int at = 0; at < SYSTICK; at++) vectors[at] = REGISTER(quiet_vectors + 4 * at);
    vectors[SYSTICK] = (uint32_t)on_tick;
    VTOR = (uint32_t)vectors;
    NVIC_ICER(0) = NVIC_ICER(1) = UINT32_MAX;
#if !defined(__ARM_FEATURE_UNALIGNED) || defined(TRAPS_UNALIGNED)
    CCR |= CCR_UNALIGN_TRP;
#endif
#ifdef R9_IS_RESERVED
    __asm__ volatile("mov r9, %0" : : "l"(RESERVED_VALUE));
#endif
    SYST_RVR = 64;
    SYST_CVR = 0;
    SYST_CSR = 7;
    __asm__ volatile("isb\n\tcpsie i" : : : "memory");
}

static void stop_interrupts(void) {
    SYST_CSR = 0;
    __asm__ volatile("isb\n\tcpsid i" : : : "memory");
    VTOR = quiet_vectors;
}
#elif defined(__riscv)
#define MTIME REGISTER(0x0200BFF8)
#define MTIME_HIGH REGISTER(0x0200BFFC)
#define MTIMECMP REGISTER(0x02004000)
#define MTIMECMP_HIGH REGISTER(0x02004004)
#define CSR(instruction) ".option push\n\t.option arch, +zicsr\n\t" instruction "\n\t.option pop"

static uint32_t quiet_handler, quiet_sources;

static inline __attribute__((always_inline)) void set_timer(uint32_t ticks) {
    MTIMECMP_HIGH = MTIME_HIGH;
    MTIMECMP = MTIME + ticks;
}

/* A fault goes on to the firmware's own handler, when the instruction runs again. */
__attribute__((interrupt, aligned(4))) static void on_tick(void) {
    int32_t cause;
    __asm__ volatile(CSR("csrr %0, mcause") : "=r"(cause));
    if (cause >= 0) __asm__ volatile(CSR("csrw mtvec, %0") : : "r"(quiet_handler));
    set_timer(take_interrupt());
}

static void start_interrupts(uint32_t *memory) {
    (void)memory;
    set_timer(64);
    __asm__ volatile(CSR("csrrw %0, mtvec, %1") : "=r"(quiet_handler) : "r"(on_tick));
    __asm__ volatile(CSR("csrrw %0, mie, %1\n\tcsrsi mstatus, 8") : "=r"(quiet_sources) : "r"(1 << 7) : "memory");
}

static void stop_interrupts(void) {
    __asm__ volatile(CSR("csrci mstatus, 8\n\tcsrw mie, %0") : : "r"(quiet_sources) : "memory");
    __asm__ volatile(CSR("csrw mtvec, %0") : : "r"(quiet_handler));
}
#endif

#include "kl_board.h"

#define DWT_CTRL KL_REGISTER(0xE0001000)
#define DWT_CYCCNT KL_REGISTER(0xE0001004)
#define DWT_LAR KL_REGISTER(0xE0001FB0)
#define DEMCR KL_REGISTER(0xE000EDFC)
#define NVIC_ISER(interrupt) KL_REGISTER(0xE000E100 + (interrupt) / 32 * 4)
#define NVIC_ICPR(interrupt) KL_REGISTER(0xE000E280 + (interrupt) / 32 * 4)

#define DWT_LAR_KEY 0xC5ACCE55

enum { DEMCR_TRCENA = 1 << 24, DWT_CTRL_CYCCNTENA = 1 << 0 };

void kl_core_start_cycles(void) {
    DEMCR |= DEMCR_TRCENA;
    DWT_LAR = DWT_LAR_KEY; /* a Cortex-M7 ignores writes to its DWT until then, and other cores ignore this one */
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;
}

/* A debugger may stop the counter at any time. pyOCD does so as it leaves, just after it has flashed the board. */
uint32_t kl_core_cycles(void) {
    kl_core_start_cycles();
    return DWT_CYCCNT;
}

void kl_core_synchronize(void) {
    __asm__ volatile("dsb\nisb" : : : "memory");
}

void kl_core_await(unsigned interrupt) {
    NVIC_ISER(interrupt) = 1u << interrupt % 32;
    __asm__ volatile("wfi");
    NVIC_ICPR(interrupt) = 1u << interrupt % 32;
}

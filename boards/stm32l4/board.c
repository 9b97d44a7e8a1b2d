/* ST's STM32L4+ at 120 MHz, with LPUART1 on PG7 and PG8 as on the Nucleo-144. Registers are named as in ST's SVDs. */
#include "kl_board.h"

#define RCC_CR KL_REGISTER(0x40021000)
#define RCC_CR_HSION KL_BIT(8)
#define RCC_CR_HSIRDY KL_BIT(10)
#define RCC_CR_PLLON KL_BIT(24)
#define RCC_CR_PLLRDY KL_BIT(25)
#define RCC_CFGR KL_REGISTER(0x40021008)
#define RCC_CFGR_SW(value) KL_FIELD(0, value)
#define RCC_CFGR_SWS(value) KL_FIELD(2, value)
#define RCC_CFGR_HPRE(value) KL_FIELD(4, value)
#define RCC_PLLCFGR KL_REGISTER(0x4002100C)
#define RCC_PLLCFGR_PLLSRC(value) KL_FIELD(0, value)
#define RCC_PLLCFGR_PLLM(value) KL_FIELD(4, value)
#define RCC_PLLCFGR_PLLN(value) KL_FIELD(8, value)
#define RCC_PLLCFGR_PLLREN KL_BIT(24)
#define RCC_AHB2ENR KL_REGISTER(0x4002104C)
#define RCC_AHB2ENR_GPIOGEN KL_BIT(6)
#define RCC_APB1ENR1 KL_REGISTER(0x40021058)
#define RCC_APB1ENR1_PWREN KL_BIT(28)
#define RCC_APB1ENR2 KL_REGISTER(0x4002105C)
#define RCC_APB1ENR2_LPUART1EN KL_BIT(0)
#define PWR_CR2 KL_REGISTER(0x40007004)
#define PWR_CR2_IOSV KL_BIT(9)
#define PWR_CR5 KL_REGISTER(0x40007080)
#define PWR_CR5_R1MODE KL_BIT(8)
#define FLASH_ACR KL_REGISTER(0x40022000)
#define FLASH_ACR_LATENCY(value) KL_FIELD(0, value)
#define FLASH_ACR_PRFTEN KL_BIT(8)
#define GPIOG_MODER KL_REGISTER(0x48001800)
#define GPIOG_MODER_MODER7(value) KL_FIELD(14, value)
#define GPIOG_MODER_MODER8(value) KL_FIELD(16, value)
#define GPIOG_AFRL KL_REGISTER(0x48001820)
#define GPIOG_AFRL_AFRL7(value) KL_FIELD(28, value)
#define GPIOG_AFRH KL_REGISTER(0x48001824)
#define GPIOG_AFRH_AFRH8(value) KL_FIELD(0, value)
#define LPUART1_CR1 KL_REGISTER(0x40008000)
#define LPUART1_CR1_UE KL_BIT(0)
#define LPUART1_CR1_RE KL_BIT(2)
#define LPUART1_CR1_TE KL_BIT(3)
#define LPUART1_CR3 KL_REGISTER(0x40008008)
#define LPUART1_CR3_OVRDIS KL_BIT(12)
#define LPUART1_BRR KL_REGISTER(0x4000800C)
#define LPUART1_ISR KL_REGISTER(0x4000801C)
#define LPUART1_ISR_RXNE KL_BIT(5)
#define LPUART1_ISR_TXE KL_BIT(7)
#define LPUART1_RDR KL_REGISTER(0x40008024)
#define LPUART1_TDR KL_REGISTER(0x40008028)

#ifndef PREFETCH
#define PREFETCH 1
#endif

enum { CLOCK_HZ = 120000000, WAIT_STATES = 5 };
enum { FROM_HSI = 2, FROM_PLL = 3, HALVED = 8, ALTERNATE = 2, ANALOG = 3, LPUART1_FUNCTION = 8 };

/* The internal 16 MHz, divided by 4, times 60, halved. Past 80 MHz needs the regulator's boost mode, and a microsecond
 * at half speed on the way. */
static void start_clock(void) {
    PWR_CR5 &= ~PWR_CR5_R1MODE;
    FLASH_ACR |= FLASH_ACR_LATENCY(WAIT_STATES) | (PREFETCH ? FLASH_ACR_PRFTEN : 0); /* the caches are on from reset */
    RCC_CR |= RCC_CR_HSION;
    while (!(RCC_CR & RCC_CR_HSIRDY)) continue;
    RCC_PLLCFGR = RCC_PLLCFGR_PLLSRC(FROM_HSI) | RCC_PLLCFGR_PLLM(4 - 1) | RCC_PLLCFGR_PLLN(60) | RCC_PLLCFGR_PLLREN;
    RCC_CR |= RCC_CR_PLLON;
    while (!(RCC_CR & RCC_CR_PLLRDY)) continue;
    RCC_CFGR = RCC_CFGR_HPRE(HALVED);
    RCC_CFGR |= RCC_CFGR_SW(FROM_PLL);
    while ((RCC_CFGR & RCC_CFGR_SWS(3)) != RCC_CFGR_SWS(FROM_PLL)) continue;
    for (unsigned cycle = 0; cycle < CLOCK_HZ / 1000000; cycle++) (void)RCC_CFGR;
    RCC_CFGR = RCC_CFGR_SW(FROM_PLL);
}

void kl_board_start(void) {
    RCC_APB1ENR1 |= RCC_APB1ENR1_PWREN;
    RCC_APB1ENR2 |= RCC_APB1ENR2_LPUART1EN;
    RCC_AHB2ENR |= RCC_AHB2ENR_GPIOGEN;
    (void)RCC_AHB2ENR; /* a peripheral's clock takes a moment to arrive */
    start_clock();
    PWR_CR2 |= PWR_CR2_IOSV; /* port G has a supply of its own */
    GPIOG_AFRL |= GPIOG_AFRL_AFRL7(LPUART1_FUNCTION);
    GPIOG_AFRH |= GPIOG_AFRH_AFRH8(LPUART1_FUNCTION);
    const uint32_t other_pins = GPIOG_MODER & ~(GPIOG_MODER_MODER7(ANALOG) | GPIOG_MODER_MODER8(ANALOG));
    GPIOG_MODER = other_pins | GPIOG_MODER_MODER7(ALTERNATE) | GPIOG_MODER_MODER8(ALTERNATE);
    LPUART1_BRR = (uint32_t)((256ull * CLOCK_HZ + BAUD / 2) / BAUD);
    LPUART1_CR3 = LPUART1_CR3_OVRDIS; /* an overrun would stop reception; a frame's checksum finds the gap */
    LPUART1_CR1 = LPUART1_CR1_UE | LPUART1_CR1_TE | LPUART1_CR1_RE;
}

size_t kl_board_read(uint8_t *bytes, size_t capacity) {
    size_t count = 0;
    while (count < capacity && (LPUART1_ISR & LPUART1_ISR_RXNE)) bytes[count++] = (uint8_t)LPUART1_RDR;
    return count;
}

void kl_board_write(const uint8_t *bytes, size_t count) {
    while (count--) {
        while (!(LPUART1_ISR & LPUART1_ISR_TXE)) continue;
        LPUART1_TDR = *bytes++;
    }
}

uint32_t kl_board_ticks(void) {
    return kl_core_cycles();
}

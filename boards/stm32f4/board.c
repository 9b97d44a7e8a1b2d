/* ST's STM32F4: the clock, the UART at USART_BASE, and the counter. Registers are named as in ST's SVDs. */
#include "kl_board.h"

#define USART2_SR KL_REGISTER(USART_BASE + 0x00)
#define USART2_SR_RXNE KL_BIT(5)
#define USART2_SR_TXE KL_BIT(7)
#define USART2_DR KL_REGISTER(USART_BASE + 0x04)
#define USART2_BRR KL_REGISTER(USART_BASE + 0x08)
#define USART2_CR1 KL_REGISTER(USART_BASE + 0x0C)
#define USART2_CR1_RE KL_BIT(2)
#define USART2_CR1_TE KL_BIT(3)
#define USART2_CR1_RXNEIE KL_BIT(5)
#define USART2_CR1_UE KL_BIT(13)

#ifdef QEMU_USART_INTERRUPT
/* QEMU models no clock tree, pins or DWT here. It does model TIM2, and an idle core that sleeps spares the host. */
#define TIM2_CNT KL_REGISTER(0x40000024)

static void start_chip(void) {
}

static void await_input(void) {
    kl_core_await(QEMU_USART_INTERRUPT);
}

uint32_t kl_board_ticks(void) {
    return TIM2_CNT;
}
#else
#define RCC_CR KL_REGISTER(0x40023800)
#define RCC_CR_PLLON KL_BIT(24)
#define RCC_CR_PLLRDY KL_BIT(25)
#define RCC_PLLCFGR KL_REGISTER(0x40023804)
#define RCC_PLLCFGR_PLLM(value) KL_FIELD(0, value)
#define RCC_PLLCFGR_PLLN(value) KL_FIELD(6, value)
#define RCC_PLLCFGR_PLLQ(value) KL_FIELD(24, value)
#define RCC_CFGR KL_REGISTER(0x40023808)
#define RCC_CFGR_SW(value) KL_FIELD(0, value)
#define RCC_CFGR_SWS(value) KL_FIELD(2, value)
#define RCC_CFGR_PPRE1(value) KL_FIELD(10, value)
#define RCC_CFGR_PPRE2(value) KL_FIELD(13, value)
#define RCC_AHB1ENR KL_REGISTER(0x40023830)
#define RCC_AHB1ENR_GPIOAEN KL_BIT(0)
#define RCC_APB1ENR KL_REGISTER(0x40023840)
#define RCC_APB1ENR_USART2EN KL_BIT(17)
#define RCC_APB1ENR_PWREN KL_BIT(28)
#define PWR_CR KL_REGISTER(0x40007000)
#define PWR_CR_VOS(value) KL_FIELD(14, value)
#define FLASH_ACR KL_REGISTER(0x40023C00)
#define FLASH_ACR_LATENCY(value) KL_FIELD(0, value)
#define FLASH_ACR_PRFTEN KL_BIT(8)
#define FLASH_ACR_ICEN KL_BIT(9)
#define FLASH_ACR_DCEN KL_BIT(10)
#define GPIOA_MODER KL_REGISTER(0x40020000)
#define GPIOA_MODER_MODER2(value) KL_FIELD(4, value)
#define GPIOA_MODER_MODER3(value) KL_FIELD(6, value)
#define GPIOA_AFRL KL_REGISTER(0x40020020)
#define GPIOA_AFRL_AFRL2(value) KL_FIELD(8, value)
#define GPIOA_AFRL_AFRL3(value) KL_FIELD(12, value)

enum { SCALE_1 = 3, FROM_PLL = 2, HALVED = 4, QUARTERED = 5, ALTERNATE = 2, USART2_FUNCTION = 7 };

/* The internal 16 MHz, divided by 8, times CLOCK_MHZ, halved. USART2 is on PA2 and PA3, as on every Nucleo-64. */
static void start_chip(void) {
    RCC_AHB1ENR |= RCC_AHB1ENR_GPIOAEN;
    RCC_APB1ENR |= RCC_APB1ENR_USART2EN | RCC_APB1ENR_PWREN;
    (void)RCC_APB1ENR; /* a peripheral's clock takes a moment to arrive */
    PWR_CR |= PWR_CR_VOS(SCALE_1);
    const uint32_t above_q = RCC_PLLCFGR & 0xF0000000;
    RCC_PLLCFGR = above_q | RCC_PLLCFGR_PLLM(8) | RCC_PLLCFGR_PLLN(CLOCK_MHZ) | RCC_PLLCFGR_PLLQ(7);
    RCC_CR |= RCC_CR_PLLON;
    while (!(RCC_CR & RCC_CR_PLLRDY)) continue;
    FLASH_ACR = FLASH_ACR_LATENCY((CLOCK_MHZ - 1) / 30) | FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN;
    (void)FLASH_ACR;
    RCC_CFGR = RCC_CFGR_PPRE1(QUARTERED) | RCC_CFGR_PPRE2(HALVED);
    RCC_CFGR |= RCC_CFGR_SW(FROM_PLL);
    while ((RCC_CFGR & RCC_CFGR_SWS(3)) != RCC_CFGR_SWS(FROM_PLL)) continue;
    GPIOA_AFRL |= GPIOA_AFRL_AFRL2(USART2_FUNCTION) | GPIOA_AFRL_AFRL3(USART2_FUNCTION);
    GPIOA_MODER |= GPIOA_MODER_MODER2(ALTERNATE) | GPIOA_MODER_MODER3(ALTERNATE);
    USART2_BRR = (CLOCK_MHZ * 1000000 / 4 + BAUD / 2) / BAUD;
}

/* A sleeping STM32 shuts the debug probe out. */
static void await_input(void) {
}

uint32_t kl_board_ticks(void) {
    return kl_core_cycles();
}
#endif

void kl_board_start(void) {
    start_chip();
    USART2_CR1 = USART2_CR1_UE | USART2_CR1_TE | USART2_CR1_RE | USART2_CR1_RXNEIE;
}

/* Reading the status and then the data also clears an overrun. */
size_t kl_board_read(uint8_t *bytes, size_t capacity) {
    size_t count = 0;
    while (count < capacity && (USART2_SR & USART2_SR_RXNE)) bytes[count++] = (uint8_t)USART2_DR;
    if (count == 0) await_input();
    return count;
}

void kl_board_write(const uint8_t *bytes, size_t count) {
    while (count--) {
        while (!(USART2_SR & USART2_SR_TXE)) continue;
        USART2_DR = *bytes++;
    }
}

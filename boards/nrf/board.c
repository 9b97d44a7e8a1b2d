/* Nordic's nRF51 and nRF52. Pins are numbered on from port 0 into port 1. Registers are named as in Nordic's SVDs. */
#include "kl_board.h"

#define CLOCK_TASKS_HFCLKSTART KL_REGISTER(0x40000000)
#define CLOCK_EVENTS_HFCLKSTARTED KL_REGISTER(0x40000100)
#define UART0_TASKS_STARTRX KL_REGISTER(0x40002000)
#define UART0_TASKS_STARTTX KL_REGISTER(0x40002008)
#define UART0_EVENTS_RXDRDY KL_REGISTER(0x40002108)
#define UART0_EVENTS_TXDRDY KL_REGISTER(0x4000211C)
#define UART0_INTENSET KL_REGISTER(0x40002304)
#define UART0_INTENSET_RXDRDY KL_BIT(2)
#define UART0_ENABLE KL_REGISTER(0x40002500)
#define UART0_PSELTXD KL_REGISTER(0x4000250C)
#define UART0_PSELRXD KL_REGISTER(0x40002514)
#define UART0_RXD KL_REGISTER(0x40002518)
#define UART0_TXD KL_REGISTER(0x4000251C)
#define UART0_BAUDRATE KL_REGISTER(0x40002524)
#define NVMC_READY KL_REGISTER(0x4001E400)
#define NVMC_CONFIG KL_REGISTER(0x4001E504)
#define NVMC_ERASEPAGE KL_REGISTER(0x4001E508)
#define GPIO_OUTSET KL_REGISTER(0x50000508)
#define GPIO_PIN_CNF0 KL_REGISTER(0x50000700)
#define GPIO_PIN_CNF0_DIR KL_BIT(0)
#define GPIO_PIN_CNF0_PULL(value) KL_FIELD(2, value)

enum { UART_INTERRUPT = 2, UART_ENABLED = 4, PULL_UP = 3, WORDS_PER_PORT = 0x300 / 4 };
enum { READ_ONLY = 0, WRITABLE = 1, ERASABLE = 2 };

#if NRF_SERIES == 51
/* The Cortex-M0 has no cycle counter, but TIMER0 can run at its 16 MHz. */
#define TIMER0_TASKS_START KL_REGISTER(0x40008000)
#define TIMER0_TASKS_CAPTURE0 KL_REGISTER(0x40008040)
#define TIMER0_BITMODE KL_REGISTER(0x40008508)
#define TIMER0_PRESCALER KL_REGISTER(0x40008510)
#define TIMER0_CC0 KL_REGISTER(0x40008540)

enum { PAGE_BYTES = 1024, TIMER_32_BITS = 3 };

static void start_series(void) {
    TIMER0_BITMODE = TIMER_32_BITS;
    TIMER0_PRESCALER = 0;
    TIMER0_TASKS_START = 1;
}

uint32_t kl_board_ticks(void) {
    TIMER0_TASKS_CAPTURE0 = 1;
    return TIMER0_CC0;
}
#else
#define APPROTECT_DISABLE KL_REGISTER(0x40000558)
#define UICR_APPROTECT KL_REGISTER(0x10001208)
#define NVMC_ICACHECNF KL_REGISTER(0x4001E540)
#define NVMC_ICACHECNF_CACHEEN KL_BIT(0)

enum { PAGE_BYTES = 4096 };

static void start_series(void) {
    APPROTECT_DISABLE = UICR_APPROTECT; /* or a recent chip locks its debug port, whatever its UICR says */
    NVMC_ICACHECNF = NVMC_ICACHECNF_CACHEEN;
}

uint32_t kl_board_ticks(void) {
    return kl_core_cycles();
}
#endif

static void set_pin_high(unsigned pin, uint32_t configuration) {
    (&GPIO_OUTSET)[pin / 32 * WORDS_PER_PORT] = KL_BIT(pin % 32);
    (&GPIO_PIN_CNF0)[pin / 32 * WORDS_PER_PORT + pin % 32] = configuration;
}

void kl_board_start(void) {
    CLOCK_TASKS_HFCLKSTART = 1; /* the crystal, since the RC oscillator is too loose for a UART */
    while (!CLOCK_EVENTS_HFCLKSTARTED) continue;
    start_series();
    set_pin_high(TX_PIN, GPIO_PIN_CNF0_DIR);
    set_pin_high(RX_PIN, GPIO_PIN_CNF0_PULL(PULL_UP));
    UART0_PSELTXD = TX_PIN;
    UART0_PSELRXD = RX_PIN;
    UART0_BAUDRATE = (uint32_t)((((uint64_t)BAUD << 32) / 16000000 + 0x800) & 0xFFFFF000);
    UART0_ENABLE = UART_ENABLED;
    UART0_INTENSET = UART0_INTENSET_RXDRDY;
    UART0_TASKS_STARTRX = 1;
    UART0_TASKS_STARTTX = 1;
}

size_t kl_board_read(uint8_t *bytes, size_t capacity) {
    size_t count = 0;
    while (count < capacity && UART0_EVENTS_RXDRDY) {
        UART0_EVENTS_RXDRDY = 0; /* first, because reading brings up the next byte and its event */
        bytes[count++] = (uint8_t)UART0_RXD;
    }
    if (count == 0) kl_core_await(UART_INTERRUPT);
    return count;
}

void kl_board_write(const uint8_t *bytes, size_t count) {
    while (count--) {
        UART0_EVENTS_TXDRDY = 0;
        UART0_TXD = *bytes++;
        while (!UART0_EVENTS_TXDRDY) continue;
    }
}

static void await_flash(void) {
    kl_core_synchronize();
    while (!NVMC_READY) continue;
}

static void set_flash_mode(uint32_t mode) {
    NVMC_CONFIG = mode;
    await_flash();
}

uint32_t kl_board_erase(const uint8_t *page) {
    set_flash_mode(ERASABLE);
    NVMC_ERASEPAGE = (uint32_t)page;
    await_flash();
    set_flash_mode(READ_ONLY);
    return PAGE_BYTES;
}

void kl_board_program(const uint8_t *to, const uint32_t *words) {
    set_flash_mode(WRITABLE);
    for (unsigned index = 0; index < 2; index++) {
        KL_REGISTER(to + 4 * index) = words[index];
        await_flash();
    }
    set_flash_mode(READ_ONLY);
}

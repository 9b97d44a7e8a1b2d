/* QEMU's RISC-V virt machine: a 16550 UART, whose interrupt goes through the PLIC to hart 0 in machine mode. */
#include "kl_board.h"

#define UART(offset) (*(volatile uint8_t *)(0x10000000 + (offset)))
#define UART_DATA UART(0)
#define UART_IER UART(1)
#define UART_FCR UART(2)
#define UART_LCR UART(3)
#define UART_LSR UART(5)
#define PLIC_PRIORITY(source) KL_REGISTER(0x0C000000 + 4 * (source))
#define PLIC_ENABLE KL_REGISTER(0x0C002000)
#define PLIC_CLAIM KL_REGISTER(0x0C200004)

/* GCC 12 has no library for a -march that names Zicsr. */
#define WITH_ZICSR(instruction) ".option push\n.option arch, +zicsr\n" instruction "\n.option pop"

enum { UART_SOURCE = 10, MIE_MEIE = 1 << 11 };
enum { IER_RECEIVED = 1 << 0, FCR_DEEPEST_FIFO = 0xC1, LCR_8N1 = 3, LSR_RECEIVED = 1 << 0, LSR_EMPTY = 1 << 5 };

void kl_board_start(void) {
    UART_LCR = LCR_8N1;
    UART_FCR = FCR_DEEPEST_FIFO;
    UART_IER = IER_RECEIVED;
    PLIC_PRIORITY(UART_SOURCE) = 1;
    PLIC_ENABLE = 1 << UART_SOURCE;
    __asm__ volatile(WITH_ZICSR("csrs mie, %0") : : "r"(MIE_MEIE));
    (void)UART_DATA; /* QEMU looks for more input only after a read */
}

size_t kl_board_read(uint8_t *bytes, size_t capacity) {
    size_t count = 0;
    while (count < capacity && (UART_LSR & LSR_RECEIVED)) bytes[count++] = UART_DATA;
    if (count == 0) {
        __asm__ volatile("wfi");
        const uint32_t source = PLIC_CLAIM;
        PLIC_CLAIM = source;
    }
    return count;
}

void kl_board_write(const uint8_t *bytes, size_t count) {
    while (count--) {
        while (!(UART_LSR & LSR_EMPTY)) continue;
        UART_DATA = *bytes++;
    }
}

uint32_t kl_board_ticks(void) {
    uint32_t instructions;
    __asm__ volatile(WITH_ZICSR("csrr %0, minstret") : "=r"(instructions));
    return instructions;
}

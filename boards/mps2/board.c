/* Arm's MPS2 and MPS3 images: a CMSDK UART at UART_BASE, and the FPGA's counter at FPGAIO_BASE. */
#include "kl_board.h"

#define UART_DATA KL_REGISTER(UART_BASE + 0x00)
#define UART_STATE KL_REGISTER(UART_BASE + 0x04)
#define UART_CTRL KL_REGISTER(UART_BASE + 0x08)
#define UART_INTCLEAR KL_REGISTER(UART_BASE + 0x0C)
#define UART_BAUDDIV KL_REGISTER(UART_BASE + 0x10)
#define FPGAIO_COUNTER KL_REGISTER(FPGAIO_BASE + 0x18)

enum { TX = 1 << 0, RX = 1 << 1, RX_INTERRUPT_ENABLE = 1 << 3 };

void kl_board_start(void) {
    UART_BAUDDIV = CLOCK_HZ / BAUD;
    UART_CTRL = TX | RX | RX_INTERRUPT_ENABLE;
    (void)UART_DATA; /* QEMU looks for more input only after a read */
}

size_t kl_board_read(uint8_t *bytes, size_t capacity) {
    size_t count = 0;
    UART_INTCLEAR = RX;
    while (count < capacity && (UART_STATE & RX)) bytes[count++] = (uint8_t)UART_DATA;
    if (count == 0) kl_core_await(UART_INTERRUPT);
    return count;
}

void kl_board_write(const uint8_t *bytes, size_t count) {
    while (count--) {
        while (UART_STATE & TX) continue;
        UART_DATA = *bytes++;
    }
}

uint32_t kl_board_ticks(void) {
    return FPGAIO_COUNTER;
}

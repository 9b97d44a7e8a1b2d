/* The UART and the timer of QEMU's MPS2 boards. */
#ifndef MPS2_H
#define MPS2_H

#include <stdint.h>

#define MPS2_REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA MPS2_REGISTER(0x40004000)
#define UART_STATE MPS2_REGISTER(0x40004004)
#define MICROSECONDS MPS2_REGISTER(0x40028018)
enum { UART_TX = 1, UART_RX = 2 };

static inline int mps2_has_byte(void) {
    return (UART_STATE & UART_RX) != 0;
}

static inline void mps2_write(uint8_t byte) {
    while (UART_STATE & UART_TX) continue;
    UART_DATA = byte;
}

static inline void mps2_print(const char *text) {
    while (*text) mps2_write((uint8_t)*text++);
}

static inline void mps2_print_number(double value, int decimals) {
    int32_t unit = 1;
    while (decimals--) unit *= 10;
    if (value < 0) mps2_write('-');
    const int32_t scaled = (int32_t)((value < 0 ? -value : value) * unit + 0.5);
    int32_t place = unit;
    while (scaled / place >= 10) place *= 10;
    for (; place; place /= 10) {
        mps2_write((uint8_t)('0' + scaled / place % 10));
        if (place == unit && unit > 1) mps2_write('.');
    }
}

#endif

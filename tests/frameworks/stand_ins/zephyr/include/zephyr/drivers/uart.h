#include <zephyr/device.h>

#include "mps2.h"

#ifdef CONFIG_SERIAL
static inline int uart_poll_in(const struct device *device, unsigned char *byte) {
    if (!mps2_has_byte()) return -1;
    *byte = (unsigned char)UART_DATA;
    return 0;
}

static inline void uart_poll_out(const struct device *device, unsigned char byte) {
    mps2_write(byte);
}
#endif

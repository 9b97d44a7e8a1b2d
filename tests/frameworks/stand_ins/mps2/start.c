#include "mps2.h"

int main(void);
void start(void);

extern void (*const constructors[])(void), (*const constructors_end[])(void);

void start(void) {
#ifdef __ARM_FP
    MPS2_REGISTER(0xE000ED88) = 0xF << 20; /* CPACR: the FPU is on */
#endif
    MPS2_REGISTER(0x40004010) = 25000000 / 115200;
    MPS2_REGISTER(0x40004008) = UART_TX | UART_RX;
    MPS2_REGISTER(0x4002801C) = 25 - 1; /* the counter's prescaler, from 25 MHz */
    for (void (*const *each)(void) = constructors; each != constructors_end; each++) (*each)();
    main();
    for (;;) __asm__("wfi");
}

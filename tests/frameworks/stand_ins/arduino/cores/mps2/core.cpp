#include "Arduino.h"

HardwareSerial Serial;

#ifndef F_CPU
extern "C" {
uint32_t SystemCoreClock = 25000000;
}
#endif

size_t HardwareSerial::write(const uint8_t *bytes, size_t count) {
    for (size_t at = 0; at < count; at++) mps2_write(bytes[at]);
    return count;
}

unsigned long micros() {
    return MICROSECONDS;
}

void delay(unsigned long milliseconds) {
    const unsigned long started = micros();
    while (micros() - started < 1000 * milliseconds) continue;
}

int main() {
    setup();
    for (;;) loop();
}

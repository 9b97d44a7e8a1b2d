#ifndef ARDUINO_H
#define ARDUINO_H

#include <stddef.h>

#include "mps2.h"

/* Real cores define these, so a library's headers must not use the words. */
#define INPUT 0
#define OUTPUT 1
#define DEFAULT 1
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define bit(position) (1UL << (position))
#define word(...) makeWord(__VA_ARGS__)

void setup();
void loop();
unsigned long micros();
void delay(unsigned long milliseconds);

#ifdef ARDUINO_NRF52_ADAFRUIT
inline void dwt_enable() {
}
#endif

struct HardwareSerial {
    void begin(unsigned long) {
    }
    int available() {
        return mps2_has_byte();
    }
    int read() {
        return mps2_has_byte() ? (int)UART_DATA : -1;
    }
    size_t write(const uint8_t *bytes, size_t count);
    void print(const char *text) {
        mps2_print(text);
    }
    void print(double value, int decimals) {
        mps2_print_number(value, decimals);
    }
    void println(int value) {
        print(value, 0), println();
    }
    void println() {
        print("\r\n");
    }
};

extern HardwareSerial Serial;

#endif

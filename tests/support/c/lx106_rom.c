/* The integer helpers that an ESP8266 has in its ROM, and that its libgcc therefore lacks. */
#include <stdint.h>

uint64_t __muldi3(uint64_t left, uint64_t right) {
    const uint32_t a = (uint32_t)left, b = (uint32_t)right;
    const uint64_t middle = (uint64_t)((a >> 16) * (b & 0xFFFF)) + (a & 0xFFFF) * (b >> 16);
    const uint32_t high = (a >> 16) * (b >> 16) + a * (uint32_t)(right >> 32) + b * (uint32_t)(left >> 32);
    return ((uint64_t)high << 32) + (middle << 16) + (a & 0xFFFF) * (b & 0xFFFF);
}

uint32_t __udivsi3(uint32_t dividend, uint32_t divisor) {
    uint32_t quotient = 0;
    for (int bit = 31; bit >= 0; bit--) {
        if (dividend >> bit >= divisor) dividend -= divisor << bit, quotient |= 1u << bit;
    }
    return quotient;
}

uint32_t __umodsi3(uint32_t dividend, uint32_t divisor) {
    return dividend - __udivsi3(dividend, divisor) * divisor;
}

int32_t __divsi3(int32_t dividend, int32_t divisor) {
    const uint32_t a = (uint32_t)dividend, b = (uint32_t)divisor;
    const uint32_t quotient = __udivsi3(dividend < 0 ? -a : a, divisor < 0 ? -b : b);
    return (int32_t)((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}

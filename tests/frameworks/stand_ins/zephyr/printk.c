#include <stdarg.h>
#include <zephyr/kernel.h>

#include "mps2.h"

/* It knows %d and %.Nf. */
void printk(const char *format, ...) {
    va_list values;
    va_start(values, format);
    for (; *format; format++) {
        if (*format != '%') {
            mps2_write((uint8_t)*format);
        } else if (*++format == 'd') {
            mps2_print_number(va_arg(values, int), 0);
        } else {
#ifdef CONFIG_CBPRINTF_FP_SUPPORT
            mps2_print_number(va_arg(values, double), format[1] - '0');
#endif
            format += 2;
        }
    }
    va_end(values);
}

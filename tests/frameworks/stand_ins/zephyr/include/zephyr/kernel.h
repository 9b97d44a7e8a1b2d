#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define __aligned(bytes) __attribute__((__aligned__(bytes)))

__attribute__((format(printf, 1, 2))) void printk(const char *format, ...);

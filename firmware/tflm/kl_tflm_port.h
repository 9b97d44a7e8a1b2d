/* TFLM's interface: logging, time and start-up. Each has a weak default, so an application's own port replaces it. */
#ifndef KL_TFLM_PORT_H
#define KL_TFLM_PORT_H

#include <stdarg.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* By default it goes to the callback, if one is registered, and else to stderr. */
void DebugLog(const char *format, va_list arguments);

typedef void (*DebugLogCallback)(const char *text);
void RegisterDebugLogCallback(DebugLogCallback callback);

/* Each logs one line. */
void MicroPrintf(const char *format, ...);
void VMicroPrintf(const char *format, va_list arguments);

__attribute__((noreturn)) void kl_tflm_abort(void);

#ifdef __cplusplus
}

/* With C linkage, the defaults can be in a C file. A definition that follows this header gets the same linkage. */
namespace tflite {
extern "C" {
#endif

void InitializeTarget(void);

/* By default there is no clock, and both give 0. */
uint32_t GetCurrentTimeTicks(void);
uint32_t ticks_per_second(void);

#ifdef __cplusplus
}
}
#endif

#ifdef TF_LITE_STRIP_ERROR_STRINGS
#define MicroPrintf(...) ((void)0)
#endif

#endif

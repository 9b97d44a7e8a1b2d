#include "kl_tflm_port.h"

#include <stdio.h>
#include <stdlib.h>

#include "kl_compiler.h"

enum { LONGEST_TEXT = 256 };

static DebugLogCallback log_callback;

KL_SHARED void RegisterDebugLogCallback(DebugLogCallback callback) {
    log_callback = callback;
}

KL_SHARED void DebugLog(const char *format, va_list arguments) {
#ifdef TF_LITE_STRIP_ERROR_STRINGS
    (void)format, (void)arguments, (void)log_callback;
#else
    if (log_callback) {
        char text[LONGEST_TEXT];
        vsnprintf(text, sizeof text, format, arguments);
        log_callback(text);
        return;
    }
#ifndef ARDUINO /* where stderr seldom leads anywhere, and would link all of stdio */
    vfprintf(stderr, format, arguments);
#endif
#endif
}

static void log_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    DebugLog(format, arguments);
    va_end(arguments);
}

KL_SHARED void VMicroPrintf(const char *format, va_list arguments) {
    DebugLog(format, arguments);
    log_text("\r\n");
}

/* The parentheses keep the macro of the same name away. */
KL_SHARED void(MicroPrintf)(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    VMicroPrintf(format, arguments);
    va_end(arguments);
}

KL_SHARED void kl_tflm_abort(void) {
    MicroPrintf("HALTED");
    abort();
}

KL_SHARED void InitializeTarget(void) {
}

KL_SHARED uint32_t GetCurrentTimeTicks(void) {
    return 0;
}

KL_SHARED uint32_t ticks_per_second(void) {
    return 0;
}

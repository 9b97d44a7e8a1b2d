/* Answers `kernlet verify --port`, `run` and `profile` on the Pico's USB port. */
#include "hardware/clocks.h"
#include "kl_agent.h"
#include "model.h"
#include "pico/stdlib.h"

static uint8_t arena[model_ARENA_BYTES] __attribute__((aligned(model_ARENA_ALIGNMENT)));

static size_t read_bytes(uint8_t *bytes, size_t capacity) {
    const int count = stdio_get_until((char *)bytes, (int)capacity, get_absolute_time());
    return count > 0 ? (size_t)count : 0;
}

/* Frames are binary, so no newline may be added or translated. */
static void write_bytes(const uint8_t *bytes, size_t count) {
    stdio_put_string((const char *)bytes, (int)count, false, false);
}

/* An RP2040 has no cycle counter of 32 bits. The product wraps at 2^32, as the agent needs. */
static uint32_t cycles(void) {
    return time_us_32() * (clock_get_hz(clk_sys) / 1000000);
}

int main(void) {
    static const kl_agent_config config = {
        .read = read_bytes,
        .write = write_bytes,
        .ticks = cycles,
        .kernels = model_kernels,
        .arena = arena,
        .arena_bytes = sizeof arena,
        .payload = model_payload,
        .payload_bytes = model_PAYLOAD_BYTES,
    };
    static kl_agent agent;

    stdio_init_all();
    kl_agent_start(&agent, &config);
    for (;;) kl_agent_poll(&agent);
}

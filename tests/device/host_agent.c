/* The agent on the desktop, with standard input and output as its line, and empty slots. */
#include "host_flash.h"
#include "kl_agent.h"

static size_t read_input(uint8_t *bytes, size_t capacity) {
    return fread(bytes, 1, capacity, stdin);
}

static void write_output(const uint8_t *bytes, size_t count) {
    fwrite(bytes, 1, count, stdout);
}

static uint32_t no_ticks(void) {
    return 0;
}

int main(void) {
    static uint64_t arena[ARENA_BYTES / 8];
    static kl_agent agent;
    const kl_agent_config config = {.read = read_input,
                                    .write = write_output,
                                    .ticks = no_ticks,
                                    .kernels = kl_all_kernels,
                                    .arena = arena,
                                    .arena_bytes = sizeof arena,
                                    .flash = &flash};
    kl_agent_start(&agent, &config);
    while (!feof(stdin)) kl_agent_poll(&agent);
    return 0;
}

/* Classifies one digit, then answers `kernlet verify --port`. */
#include "kl_agent.h"
#include "model.h"

#define UART_DATA (*(volatile uint32_t *)0x40004000)
#define UART_STATE (*(volatile uint32_t *)0x40004004)
#define UART_CTRL (*(volatile uint32_t *)0x40004008)
#define UART_BAUDDIV (*(volatile uint32_t *)0x40004010)
#define COUNTER (*(volatile uint32_t *)0x40028018)
enum { TX = 1, RX = 2 };

static size_t read_bytes(uint8_t *bytes, size_t capacity) {
    size_t count = 0;
    while (count < capacity && (UART_STATE & RX)) bytes[count++] = (uint8_t)UART_DATA;
    return count;
}

static void write_bytes(const uint8_t *bytes, size_t count) {
    while (count--) {
        while (UART_STATE & TX) continue;
        UART_DATA = *bytes++;
    }
}

static uint32_t ticks(void) {
    return COUNTER;
}

static uint8_t arena[model_ARENA_BYTES] __attribute__((aligned(model_ARENA_ALIGNMENT)));

static const char picture[] = "  ##### "
                              "     ## "
                              "     #  "
                              "  ##### "
                              "    #   "
                              "   ##   "
                              "   #    "
                              "  ##    ";

static char classify(void) {
    if (model_init_in(arena, sizeof arena) != KL_OK) return '?';
    int8_t *pixels = model_input(0);
    for (int at = 0; at < model_INPUT0_ELEMENTS; at++) pixels[at] = picture[at] == '#' ? 127 : model_INPUT0_ZERO_POINT;
    if (model_invoke() != KL_OK) return '?';
    const int8_t *scores = model_output(0);
    int best = 0;
    for (int digit = 1; digit < model_OUTPUT0_ELEMENTS; digit++) best = scores[digit] > scores[best] ? digit : best;
    return (char)('0' + best);
}

int main(void) {
    UART_BAUDDIV = 25000000 / 115200;
    UART_CTRL = TX | RX;
    uint8_t message[] = "digit: ?\r\n";
    message[7] = classify();
    write_bytes(message, sizeof message - 1);

    static const kl_agent_config config = {
        .read = read_bytes,
        .write = write_bytes,
        .ticks = ticks,
        .kernels = model_kernels,
        .arena = arena,
        .arena_bytes = sizeof arena,
        .payload = model_payload,
        .payload_bytes = model_PAYLOAD_BYTES,
    };
    static kl_agent agent;
    kl_agent_start(&agent, &config);
    for (;;) kl_agent_poll(&agent);
}

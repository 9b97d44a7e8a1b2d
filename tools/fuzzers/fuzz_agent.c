/* The input is a conversation with an agent that has two flash slots and a RAM bank: records of a kind, a length and
 * that many bytes. */
#include "fuzzing.h"
#include "kl_agent.h"

enum { NOISE, MESSAGE, REBOOT, UPDATE, KINDS };
enum { SLOT_BYTES = 1 << 13, PAGE_BYTES = 1 << 10, BANK_BYTES = 1 << 8 };

static uint8_t *slots[2];
static const uint8_t *line;
static size_t line_bytes;

static size_t read_line(uint8_t *bytes, size_t capacity) {
    const size_t count = line_bytes < capacity ? line_bytes : capacity;
    memcpy(bytes, line, count);
    line += count, line_bytes -= count;
    return count;
}

/* Every reply must be one sound frame. */
static void write_line(const uint8_t *bytes, size_t count) {
    kl_frame frame = {0};
    size_t length = 0;
    while (count--) length = kl_frame_receive(&frame, *bytes++);
    if (length < sizeof(kl_reply)) abort();
}

static uint32_t ticks(void) {
    return 0;
}

static uint32_t erase(const uint8_t *page) {
    memset((uint8_t *)page, 0xFF, PAGE_BYTES);
    return PAGE_BYTES;
}

/* Real flash takes one write between erases. */
static void program(const uint8_t *to, const uint32_t *words) {
    for (size_t at = 0; at < KL_FLASH_WORD; at++) {
        if (to[at] != 0xFF) abort();
    }
    memcpy((uint8_t *)to, words, KL_FLASH_WORD);
}

static void deliver(kl_agent *agent, const uint8_t *bytes, size_t count) {
    for (line = bytes, line_bytes = count; line_bytes;) kl_agent_poll(agent);
}

static void send_message(kl_agent *agent, const void *message, size_t bytes) {
    kl_frame frame = {0};
    if (bytes > KL_MAX_MESSAGE) return;
    memcpy(frame.bytes + KL_MESSAGE_AT, message, bytes);
    deliver(agent, frame.bytes, kl_frame_encode(&frame, bytes));
}

static void send_request(kl_agent *agent, uint16_t command, uint32_t at, const uint8_t *data, uint32_t bytes) {
    struct {
        kl_request request;
        uint8_t data[KL_MAX_DATA];
    } message = {{agent->last.session, (uint16_t)(agent->last.sequence + 1), command, at, bytes}, {0}};
    if (data) memcpy(message.data, data, bytes);
    send_message(agent, &message, sizeof(kl_request) + (data ? bytes : 0));
}

/* A whole update with the payload's checksum repaired, which mutations of single messages would seldom reach. */
static void send_update(kl_agent *agent, const uint8_t *data, uint32_t bytes) {
    uint8_t *payload = memcpy(malloc(bytes), data, bytes);
    repair(payload, bytes);
    send_request(agent, KL_COMMAND_UPDATE_BEGIN, 0, NULL, bytes);
    for (uint32_t at = 0; at < bytes; at += KL_MAX_DATA) {
        send_request(agent, KL_COMMAND_UPDATE_DATA, at, payload + at,
                     bytes - at < KL_MAX_DATA ? bytes - at : KL_MAX_DATA);
    }
    send_request(agent, KL_COMMAND_UPDATE_END, 0, NULL, 0);
    free(payload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    slots[0] = calloc(SLOT_BYTES, 1), slots[1] = calloc(SLOT_BYTES, 1);
    const kl_flash flash = {{slots[0], slots[1]}, SLOT_BYTES, erase, program};
    const kl_agent_config config = {
        .read = read_line,
        .write = write_line,
        .ticks = ticks,
        .kernels = kl_all_kernels,
        .arena = calloc(MOST_ARENA_BYTES, 1),
        .arena_bytes = MOST_ARENA_BYTES,
        .flash = &flash,
        .banks = {[1] = {calloc(BANK_BYTES, 1), BANK_BYTES}},
    };
    kl_agent agent;
    kl_agent_start(&agent, &config);
    for (int records = 0; size >= 3 && records < 64; records++) {
        const unsigned kind = data[0] % KINDS;
        const size_t stated = data[1] | (size_t)data[2] << 8, bytes = stated < size - 3 ? stated : size - 3;
        if (kind == NOISE) deliver(&agent, data + 3, bytes);
        if (kind == MESSAGE) send_message(&agent, data + 3, bytes);
        if (kind == REBOOT) kl_agent_start(&agent, &config);
        if (kind == UPDATE) send_update(&agent, data + 3, (uint32_t)bytes);
        data += 3 + bytes, size -= 3 + bytes;
    }
    free(config.arena), free(config.banks[1].memory), free(slots[0]), free(slots[1]);
    return 0;
}

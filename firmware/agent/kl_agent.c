#include "kl_agent.h"

#include "kl_banks.h"
#include "kl_crc.h"
#include "kl_regions.h"

static uint8_t *reply_data(kl_agent *agent) {
    return agent->frame.bytes + KL_MESSAGE_AT + sizeof(kl_reply);
}

static void send_reply(kl_agent *agent, const kl_reply *reply, size_t data_bytes) {
    kl_memcpy(agent->frame.bytes + KL_MESSAGE_AT, reply, sizeof *reply);
    agent->config->write(agent->frame.bytes, kl_frame_encode(&agent->frame, sizeof *reply + data_bytes));
}

/* What differs between an agent that reads format 2 and one that does not. */
#if KL_FORMAT_2

static size_t describe_banks(const kl_agent_config *config, uint8_t *data) {
    kl_hello_banks hello = {.newest_format = KL_FORMAT_WITH_LAYOUT};
    for (unsigned index = 0; index < KL_MAX_REGIONS; index++) {
        if (config->banks[index].memory) hello.bank_bytes[index] = (uint32_t)config->banks[index].bytes;
    }
    kl_memcpy(data, &hello, sizeof hello);
    return sizeof hello;
}

static kl_status reset(kl_model *model, uint32_t reloads) {
    return reloads ? kl_model_reload(model) : kl_model_reset(model);
}

static kl_status begin(kl_model *model, uint32_t entry) {
    return kl_model_begin_entry(model, entry);
}

static kl_status open_slots(kl_slots *slots, const kl_agent_config *config) {
    return kl_slots_open_with_banks(slots, config->flash, config->kernels, config->arena_bytes, config->banks);
}

static kl_status load_payload(kl_model *model, const kl_agent_config *config) {
    const kl_status status = kl_banks_check(config->payload, config->payload_bytes, config->arena_bytes, config->banks,
                                            config->kernels, &model->next_step);
    if (status != KL_OK) return status;
    return kl_banks_load(model, config->payload, config->arena, config->banks, config->kernels);
}

#else

#define describe_banks(config, data) 0
#define reset(model, reloads) kl_model_reset(model)
#define begin(model, entry) kl_model_begin(model)
#define open_slots(slots, config) kl_slots_open(slots, (config)->flash, (config)->kernels, (config)->arena_bytes)
#define load_payload(model, config)                                                                                    \
    kl_model_load(model, (config)->payload, (config)->payload_bytes, (config)->arena, (config)->arena_bytes,           \
                  (config)->kernels)

#endif

static size_t describe(kl_agent *agent) {
    const kl_header *header = agent->model.header;
    const kl_hello hello = {
        .protocol_version = KL_PROTOCOL_VERSION,
        .format_version = KL_FORMAT_VERSION,
        .arena_bytes = (uint32_t)agent->config->arena_bytes,
        .slot_bytes = kl_slots_capacity(&agent->slots),
        .load_status = (uint32_t)agent->load_status,
        .checksum = header ? header->checksum : 0,
        .payload_bytes = header ? header->payload_bytes : 0,
    };
    kl_memcpy(reply_data(agent), &hello, sizeof hello);
    return sizeof hello + describe_banks(agent->config, reply_data(agent) + sizeof hello);
}

static size_t list_kernels(kl_agent *agent, uint32_t first) {
    const kl_kernel *kernels = agent->config->kernels;
    size_t bytes = 0;
    for (uint32_t index = 0; kernels[index].run && bytes < KL_MAX_DATA; index++) {
        if (index < first) continue;
        kl_memcpy(reply_data(agent) + bytes, &kernels[index].id, sizeof kernels->id);
        bytes += sizeof kernels->id;
    }
    return bytes;
}

static kl_status check_range(const kl_agent *agent, uint32_t at, size_t bytes) {
    const kl_header *header = agent->model.header;
    if (!header) return KL_ERROR_NOT_READY;
    const bool is_in_arena = at <= header->arena_bytes && bytes <= header->arena_bytes - at;
    return is_in_arena && kl_in_one_region(header, at, (uint32_t)bytes) ? KL_OK : KL_ERROR_REQUEST;
}

static kl_status check_read(const kl_agent *agent, const kl_request *request) {
    return request->bytes > KL_MAX_DATA ? KL_ERROR_REQUEST : check_range(agent, request->at, request->bytes);
}

static kl_status run_measured(kl_agent *agent, uint32_t stop) {
    const kl_agent_config *config = agent->config;
    if (config->stack_used) config->stack_used();
    const uint32_t started = config->ticks();
    const kl_status status = kl_model_run_until(&agent->model, stop);
    agent->last.value = config->ticks() - started;
    if (config->stack_used) agent->last.stack_bytes = (uint16_t)config->stack_used();
    return status;
}

static kl_status switch_model(kl_agent *agent) {
    const kl_status status = kl_slots_commit(&agent->slots, &agent->model.next_step);
    if (status != KL_OK) return status;
    return agent->load_status = kl_slots_load(&agent->slots, &agent->model, agent->config->arena);
}

/* The part of a request that must happen only once. */
static kl_status act(kl_agent *agent, const kl_request *request, const uint8_t *data, size_t data_bytes) {
    kl_status status;
    switch (request->command) {
    case KL_COMMAND_HELLO:
    case KL_COMMAND_KERNELS:
        return KL_OK;
    case KL_COMMAND_WRITE:
        status = check_range(agent, request->at, data_bytes);
        if (status == KL_OK) kl_memcpy(kl_arena_at(&agent->model, request->at), data, data_bytes);
        return status;
    case KL_COMMAND_READ:
        return check_read(agent, request);
    case KL_COMMAND_CHECKSUM:
        status = check_range(agent, request->at, request->bytes);
        if (status == KL_OK) agent->last.value = kl_crc32(0, kl_arena_at(&agent->model, request->at), request->bytes);
        return status;
    case KL_COMMAND_RESET:
        return reset(&agent->model, request->at);
    case KL_COMMAND_BEGIN:
        return begin(&agent->model, request->at);
    case KL_COMMAND_RUN:
        return run_measured(agent, request->at);
    case KL_COMMAND_UPDATE_BEGIN:
        return kl_slots_begin(&agent->slots, request->bytes);
    case KL_COMMAND_UPDATE_DATA:
        if (request->at != agent->slots.received) return KL_ERROR_REQUEST;
        return kl_slots_append(&agent->slots, data, data_bytes);
    case KL_COMMAND_UPDATE_END:
        return switch_model(agent);
    default:
        return KL_ERROR_REQUEST;
    }
}

/* A reply's data is made anew for a repeated request, which may differ from the first, so it is bounded here too. */
static size_t gather(kl_agent *agent, const kl_request *request) {
    if (request->command == KL_COMMAND_HELLO) return describe(agent);
    if (request->command == KL_COMMAND_KERNELS) return list_kernels(agent, request->at);
    if (request->command != KL_COMMAND_READ || check_read(agent, request) != KL_OK) return 0;
    kl_memcpy(reply_data(agent), kl_arena_at(&agent->model, request->at), request->bytes);
    return request->bytes;
}

static void answer(kl_agent *agent, size_t message_bytes) {
    const uint8_t *message = agent->frame.bytes + KL_MESSAGE_AT;
    kl_request request;
    kl_memcpy(&request, message, sizeof request);
    if (request.session == 0 || (request.command & KL_REPLY_FLAG)) return;
    const uint16_t command = (uint16_t)(request.command | KL_REPLY_FLAG);
    kl_reply reply = {.session = request.session, .sequence = request.sequence, .command = command};
    const bool is_open = request.session == agent->last.session;
    if (!is_open && request.command != KL_COMMAND_HELLO) {
        reply.status = KL_ERROR_SESSION;
        send_reply(agent, &reply, 0);
        return;
    }
    const uint16_t ahead = (uint16_t)(request.sequence - agent->last.sequence);
    if (is_open && ahead >= 0x8000) return; /* a late copy of a request that the host has moved on from */
    if (!is_open || ahead > 0) {
        agent->last = reply;
        agent->last.status = (uint16_t)act(agent, &request, message + sizeof request, message_bytes - sizeof request);
        agent->last.step = agent->model.next_step;
    }
    send_reply(agent, &agent->last, gather(agent, &request));
}

KL_SHARED KL_COLD kl_status kl_agent_start(kl_agent *agent, const kl_agent_config *config) {
    kl_memset(agent, 0, sizeof *agent);
    agent->config = config;
    agent->load_status = KL_ERROR_FAULT; /* stays, if loading never returns */
    kl_status status;
    if (config->flash) {
        status = open_slots(&agent->slots, config);
        if (status == KL_OK) status = kl_slots_load(&agent->slots, &agent->model, config->arena);
    } else {
        status = load_payload(&agent->model, config);
    }
    return agent->load_status = status;
}

KL_SHARED KL_COLD void kl_agent_poll(kl_agent *agent) {
    uint8_t bytes[64];
    const size_t count = agent->config->read(bytes, sizeof bytes);
    for (size_t index = 0; index < count; index++) {
        const size_t message_bytes = kl_frame_receive(&agent->frame, bytes[index]);
        if (message_bytes >= sizeof(kl_request)) answer(agent, message_bytes);
    }
}

KL_SHARED KL_COLD void kl_agent_report_fault(kl_agent *agent, uint32_t instruction_address) {
    agent->last.status = KL_ERROR_FAULT;
    agent->last.step = agent->model.next_step - 1; /* the runtime moves on before it calls a kernel */
    agent->last.value = instruction_address;
    send_reply(agent, &agent->last, 0);
}

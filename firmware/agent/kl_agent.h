/* The agent: answers the host over any byte stream, so that `kernlet verify`, `run` and `profile` reach a board.
 * It has no heap and no global state, and no bytes on the line can take it outside the model's RAM and the spare slot.
 */
#ifndef KL_AGENT_H
#define KL_AGENT_H

#include "kl_frame.h"
#include "kl_slots.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t (*read)(uint8_t *bytes, size_t capacity);   /* returns how many it read; it need not wait for any */
    void (*write)(const uint8_t *bytes, size_t count); /* takes them all before it returns */
    uint32_t (*ticks)(void);                           /* counts up, in cycles if it can, and wraps at 2^32 */

    const kl_kernel *kernels; /* with their checks */
    void *arena;
    size_t arena_bytes;

    /* The model: a payload, or else flash slots, which also let the host replace it. */
    const void *payload;
    size_t payload_bytes;
    const kl_flash *flash;

    /* Optional: how far the stack has reached below the caller since the last call, in bytes. */
    uint32_t (*stack_used)(void);

#if KL_FORMAT_2
    /* Optional: a RAM bank for each region of the model, in their order. A region without one goes into the arena. */
    kl_region banks[KL_MAX_REGIONS];
#endif
} kl_agent_config;

/* The caller provides the storage and kl_agent_start fills it in. */
typedef struct {
    const kl_agent_config *config;
    kl_model model;
    kl_status load_status;
    kl_slots slots;
    kl_reply last; /* the open session's latest reply, kept in case the host asks again */
    kl_frame frame;
} kl_agent;

/* Loads the model, and returns how that went. The agent answers either way. The config must outlive it. */
kl_status kl_agent_start(kl_agent *agent, const kl_agent_config *config);

/* Reads once, and answers each request that this completes. Call it in a loop. */
void kl_agent_poll(kl_agent *agent);

/* For a fault handler: fails the request under way, naming its step and the faulting instruction. Poll on after it. */
void kl_agent_report_fault(kl_agent *agent, uint32_t instruction_address);

#ifdef __cplusplus
}
#endif

#endif

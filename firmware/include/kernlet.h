/* The kernlet runtime: loads a payload and runs it in an arena that the caller owns.
 * It has no heap and no global state, so separate models may run from separate threads. */
#ifndef KERNLET_H
#define KERNLET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kl_payload.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kl_model kl_model;

/* An entry of a kernel table. A table ends with an entry whose `run` is null. */
typedef struct {
    uint16_t id;
    uint16_t record_bytes;
    kl_status (*run)(kl_model *model, const void *record);
    bool (*check)(const kl_model *model, const void *record); /* null in a table for trusted payloads */
} kl_kernel;

/* The caller provides the storage and the runtime fills it in. All zeros means that nothing is loaded. */
struct kl_model {
    const kl_header *header;
    uint8_t *arena;
    const kl_kernel *kernels;
    uint32_t next_step; /* after a failure, the step at fault */
    uint32_t jumps_left;
};

/* Checks the payload's checksum and every access of every step, then clears the model's state.
 * `payload_bytes` may be more than the payload needs. The payload must not change while it is loaded. */
kl_status kl_model_load(kl_model *model, const void *payload, size_t payload_bytes, void *arena, size_t arena_bytes,
                        const kl_kernel *kernels);

/* As kl_model_load, for a payload that is linked in: only its header is checked. */
kl_status kl_model_load_trusted(kl_model *model, const void *payload, size_t payload_bytes, void *arena,
                                size_t arena_bytes, const kl_kernel *kernels);

/* The checks of kl_model_load alone, for an arena of `arena_bytes` that it does not touch.
 * `step_at_fault` may be null; it is set with KL_ERROR_MISSING_KERNEL and KL_ERROR_MALFORMED. */
kl_status kl_payload_check(const void *payload, size_t payload_bytes, size_t arena_bytes, const kl_kernel *kernels,
                           uint32_t *step_at_fault);

/* Clears what the model remembers between invocations. */
kl_status kl_model_reset(kl_model *model);

/* Computes the outputs from the inputs, which it may overwrite. */
kl_status kl_model_invoke(kl_model *model);

/* An invocation in parts: begin, then run until the next step is `stop` or later. It ends at header->step_count. */
kl_status kl_model_begin(kl_model *model);
kl_status kl_model_run_until(kl_model *model, uint32_t stop);

/* These four return null if there is no such tensor. */
const kl_tensor *kl_model_input_tensor(const kl_model *model, unsigned index);
const kl_tensor *kl_model_output_tensor(const kl_model *model, unsigned index);
void *kl_model_input(const kl_model *model, unsigned index);
const void *kl_model_output(const kl_model *model, unsigned index);

#ifdef __cplusplus
}
#endif

#endif

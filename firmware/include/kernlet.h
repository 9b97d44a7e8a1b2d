/* The kernlet runtime: loads a payload and runs it in an arena that the caller owns.
 * It has no heap and no global state, so separate models may run from separate threads. */
#ifndef KERNLET_H
#define KERNLET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kl_format.h"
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

/* Memory for one region of an arena, at a multiple of KL_ALIGNMENT. It may be null for a region of no bytes. */
typedef struct {
    void *memory;
    size_t bytes;
} kl_region;

/* Where the arena's offsets from `start` on lie in memory. */
typedef struct {
    uint32_t start;
    uint8_t *memory;
} kl_span;

/* The caller provides the storage and the runtime fills it in. All zeros means that nothing is loaded. */
struct kl_model {
    const kl_header *header;
    uint8_t *arena; /* null if the model was loaded into regions */
    const kl_kernel *kernels;
    uint32_t next_step; /* after a failure, the step at fault */
    uint32_t jumps_left;
#if KL_FORMAT_2
    uint32_t stop_step;            /* of the entry point that was begun */
    kl_span spans[KL_MAX_REGIONS]; /* the highest start first, down to 0 */
#endif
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

/* An invocation in parts: begin, then run until the next step is `stop` or later. It ends by header->step_count. */
kl_status kl_model_begin(kl_model *model);
kl_status kl_model_run_until(kl_model *model, uint32_t stop);

/* These four return null if there is no such tensor. */
const kl_tensor *kl_model_input_tensor(const kl_model *model, unsigned index);
const kl_tensor *kl_model_output_tensor(const kl_model *model, unsigned index);
void *kl_model_input(const kl_model *model, unsigned index);
const void *kl_model_output(const kl_model *model, unsigned index);

#if KL_FORMAT_2
/* As kl_model_load and kl_model_load_trusted, with memory for each of the payload's regions, in their order.
 * Those two also take a payload that has regions, and lay them end to end. */
kl_status kl_model_load_regions(kl_model *model, const void *payload, size_t payload_bytes, const kl_region *regions,
                                size_t count, const kl_kernel *kernels);
kl_status kl_model_load_regions_trusted(kl_model *model, const void *payload, size_t payload_bytes,
                                        const kl_region *regions, size_t count, const kl_kernel *kernels);

/* As kl_model_reset, but it also clears what a reset keeps, such as learned parameters. */
kl_status kl_model_reload(kl_model *model);

/* As kl_model_invoke and kl_model_begin, which are these with an `entry` of 0. */
kl_status kl_model_call(kl_model *model, unsigned entry);
kl_status kl_model_begin_entry(kl_model *model, unsigned entry);

/* Where these bytes of the arena are in memory. Null if they leave the arena, or the region in which they start. */
void *kl_model_bytes(const kl_model *model, uint32_t offset, size_t bytes);
#endif

#ifdef __cplusplus
}
#endif

#endif

/* Two flash slots for a model. An update goes into the spare one, which takes over only once it has passed every check
 * of the loader, so a power cut at any moment leaves the old model or the new one. It needs no agent. */
#ifndef KL_SLOTS_H
#define KL_SLOTS_H

#include "kernlet.h"
#include "kl_protocol.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KL_FLASH_WORD = 8 }; /* bytes that are programmed at once, and only once between erases */

typedef struct {
    const uint8_t *slots[2]; /* mapped into memory, and in separate pages. The second is null if there is just one */
    uint32_t slot_bytes;     /* of each, a multiple of KL_FLASH_WORD */
    /* Erases the page that starts at `page`. Returns its size, or 0 for a failure. */
    uint32_t (*erase)(const uint8_t *page);
    /* Programs KL_FLASH_WORD bytes. The caller reads them back, so there is no result. */
    void (*program)(const uint8_t *to, const uint32_t *words);
} kl_flash;

/* The caller provides the storage and kl_slots_open fills it in. */
typedef struct {
    const kl_flash *flash;
    const kl_kernel *kernels;
    size_t arena_bytes;
    const uint8_t *active; /* the slot in use, or null */
    uint32_t expected;     /* bytes of the update under way; 0 if there is none */
    uint32_t received;
    uint32_t erased; /* bytes of the spare slot */
    uint32_t pending[KL_FLASH_WORD / 4];
#if KL_FORMAT_2
    const kl_region *banks;
#endif
} kl_slots;

/* Finds the newest slot whose payload passes kl_payload_check. If none does, says why; an update is still possible. */
kl_status kl_slots_open(kl_slots *slots, const kl_flash *flash, const kl_kernel *kernels, size_t arena_bytes);

#if KL_FORMAT_2
/* The same for firmware with RAM banks beside its arena, as kl_banks.h describes them. They must outlive the slots. */
kl_status kl_slots_open_with_banks(kl_slots *slots, const kl_flash *flash, const kl_kernel *kernels, size_t arena_bytes,
                                   const kl_region *banks);
#endif

/* Loads the active payload, into an arena of the size that kl_slots_open was given. */
kl_status kl_slots_load(const kl_slots *slots, kl_model *model, void *arena);

/* The largest payload that an update can bring; 0 if there is just one slot. */
uint32_t kl_slots_capacity(const kl_slots *slots);

/* An update: begin, append the payload in pieces of any size, commit. A failure abandons it. The active model may run
 * in between. After a commit, call kl_slots_load before the next update, which overwrites the old model. */
kl_status kl_slots_begin(kl_slots *slots, uint32_t payload_bytes);
kl_status kl_slots_append(kl_slots *slots, const void *data, size_t bytes);
kl_status kl_slots_commit(kl_slots *slots, uint32_t *step_at_fault);

/* Where the update's payload lies, whole after the last append: the place to check a signature before the commit. */
const void *kl_slots_incoming(const kl_slots *slots);

#ifdef __cplusplus
}
#endif

#endif

#include "kl_slots.h"

#include "kl_banks.h"
#include "kl_crc.h"

static const kl_slot_mark *mark_of(const uint8_t *slot) {
    return (const kl_slot_mark *)(const void *)slot;
}

static const kl_header *payload_of(const uint8_t *slot) {
    return (const kl_header *)(const void *)(slot + sizeof(kl_slot_mark));
}

static uint32_t seal_of(const uint8_t *slot, uint32_t generation) {
    return kl_crc32(payload_of(slot)->checksum, &generation, sizeof generation);
}

static uint32_t room_in_slot(const kl_slots *slots) {
    return slots->flash->slot_bytes - (uint32_t)sizeof(kl_slot_mark);
}

static const uint8_t *spare_slot(const kl_slots *slots) {
    return slots->flash->slots[slots->active == slots->flash->slots[0]];
}

KL_INLINE kl_status check_payload(const kl_slots *slots, const uint8_t *slot, uint32_t bytes, uint32_t *step_at_fault) {
#if KL_FORMAT_2
    return kl_banks_check(payload_of(slot), bytes, slots->arena_bytes, slots->banks, slots->kernels, step_at_fault);
#else
    return kl_payload_check(payload_of(slot), bytes, slots->arena_bytes, slots->kernels, step_at_fault);
#endif
}

static kl_status check_slot(const kl_slots *slots, const uint8_t *slot) {
    if (!slot || mark_of(slot)->seal != seal_of(slot, mark_of(slot)->generation)) return KL_ERROR_NOT_A_PAYLOAD;
    return check_payload(slots, slot, room_in_slot(slots), NULL);
}

KL_INLINE kl_status find_active(kl_slots *slots, const kl_flash *flash) {
    const uint8_t *const *slot = flash->slots;
    const bool newer = slot[1] && mark_of(slot[1])->generation - mark_of(slot[0])->generation < 0x80000000u;
    kl_status reason = KL_ERROR_NOT_A_PAYLOAD;
    for (unsigned turn = 0; turn < 2; turn++) {
        const kl_status status = check_slot(slots, slot[newer ^ turn]);
        if (status == KL_OK) {
            slots->active = slot[newer ^ turn];
            return KL_OK;
        }
        if (reason == KL_ERROR_NOT_A_PAYLOAD) reason = status;
    }
    return reason;
}

KL_SHARED KL_COLD kl_status kl_slots_open(kl_slots *slots, const kl_flash *flash, const kl_kernel *kernels,
                                          size_t arena_bytes) {
    *slots = (kl_slots){.flash = flash, .kernels = kernels, .arena_bytes = arena_bytes};
    return find_active(slots, flash);
}

#if KL_FORMAT_2
KL_SHARED KL_COLD kl_status kl_slots_open_with_banks(kl_slots *slots, const kl_flash *flash, const kl_kernel *kernels,
                                                     size_t arena_bytes, const kl_region *banks) {
    *slots = (kl_slots){.flash = flash, .kernels = kernels, .arena_bytes = arena_bytes, .banks = banks};
    return find_active(slots, flash);
}
#endif

KL_SHARED kl_status kl_slots_load(const kl_slots *slots, kl_model *model, void *arena) {
    model->header = NULL;
    if (!slots->active) return KL_ERROR_NOT_A_PAYLOAD;
#if KL_FORMAT_2
    return kl_banks_load(model, payload_of(slots->active), arena, slots->banks, slots->kernels);
#else
    return kl_model_load_trusted(model, payload_of(slots->active), room_in_slot(slots), arena, slots->arena_bytes,
                                 slots->kernels);
#endif
}

KL_SHARED uint32_t kl_slots_capacity(const kl_slots *slots) {
    return slots->flash && slots->flash->slots[1] ? room_in_slot(slots) : 0;
}

KL_SHARED const void *kl_slots_incoming(const kl_slots *slots) {
    return slots->expected ? payload_of(spare_slot(slots)) : NULL;
}

KL_SHARED KL_COLD kl_status kl_slots_begin(kl_slots *slots, uint32_t payload_bytes) {
    slots->expected = slots->received = slots->erased = 0;
    if (payload_bytes < sizeof(kl_header)) return KL_ERROR_NOT_A_PAYLOAD;
    if (payload_bytes > kl_slots_capacity(slots)) return KL_ERROR_SLOT_SIZE;
    slots->expected = payload_bytes;
    return KL_OK;
}

/* Pages are erased as they are reached, so the old mark goes first and no call takes long. */
static bool program_pending(kl_slots *slots, uint32_t offset) {
    const uint8_t *slot = spare_slot(slots);
    while (slots->erased <= offset) {
        const uint32_t page_bytes = slots->flash->erase(slot + slots->erased);
        if (page_bytes == 0) return false;
        slots->erased += page_bytes;
    }
    slots->flash->program(slot + offset, slots->pending);
    const volatile kl_word *written = (const volatile kl_word *)(const void *)(slot + offset);
    return written[0] == slots->pending[0] && written[1] == slots->pending[1];
}

static kl_status abandon(kl_slots *slots, kl_status reason) {
    slots->expected = slots->received = 0;
    return reason;
}

KL_SHARED KL_COLD kl_status kl_slots_append(kl_slots *slots, const void *data, size_t bytes) {
    if (bytes > slots->expected - slots->received) return abandon(slots, KL_ERROR_REQUEST);
    for (size_t index = 0; index < bytes; index++) {
        const uint32_t within = slots->received % KL_FLASH_WORD;
        const uint32_t offset = (uint32_t)sizeof(kl_slot_mark) + slots->received - within;
        ((uint8_t *)slots->pending)[within] = ((const uint8_t *)data)[index];
        const bool is_last = ++slots->received == slots->expected;
        if ((is_last || within == KL_FLASH_WORD - 1) && !program_pending(slots, offset)) {
            return abandon(slots, KL_ERROR_FLASH);
        }
    }
    return KL_OK;
}

KL_SHARED KL_COLD kl_status kl_slots_commit(kl_slots *slots, uint32_t *step_at_fault) {
    if (slots->expected == 0 || slots->received != slots->expected) return abandon(slots, KL_ERROR_REQUEST);
    const uint8_t *slot = spare_slot(slots);
    const kl_status status = check_payload(slots, slot, slots->expected, step_at_fault);
    if (status != KL_OK) return abandon(slots, status);
    const uint32_t generation = slots->active ? mark_of(slots->active)->generation + 1 : 1;
    slots->pending[0] = generation;
    slots->pending[1] = seal_of(slot, generation);
    if (!program_pending(slots, 0)) return abandon(slots, KL_ERROR_FLASH);
    slots->active = slot;
    slots->expected = slots->received = 0;
    return KL_OK;
}

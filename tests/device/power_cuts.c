/* Installs each payload file in turn, without the agent. Before each update is let through, it is tried with the power
 * cut at every erase and write: before it, in its course, and just after it. Prints how many cuts there were. */
#include "host_flash.h"

typedef struct {
    uint8_t bytes[SLOT_BYTES];
    size_t size;
} payload;

static uint64_t arena[ARENA_BYTES / 8];

static void install(const payload *next) {
    kl_slots slots;
    kl_slots_open(&slots, &flash, kl_all_kernels, sizeof arena);
    assert(kl_slots_begin(&slots, (uint32_t)next->size) == KL_OK);
    for (size_t at = 0, piece = 1; at < next->size; at += piece++) {
        assert(kl_slots_append(&slots, next->bytes + at, piece < next->size - at ? piece : next->size - at) == KL_OK);
    }
    assert(memcmp(kl_slots_incoming(&slots), next->bytes, next->size) == 0);
    assert(kl_slots_commit(&slots, NULL) == KL_OK);
}

static bool boots_into(const payload *expected) {
    kl_slots slots;
    kl_model model;
    if (kl_slots_open(&slots, &flash, kl_all_kernels, sizeof arena) != KL_OK) return expected->size == 0;
    assert(kl_slots_load(&slots, &model, arena) == KL_OK && kl_model_invoke(&model) == KL_OK);
    return model.header->payload_bytes == expected->size && memcmp(model.header, expected->bytes, expected->size) == 0;
}

static bool is_cut_short(const payload *next, long operation) {
    operations = 0, cut_at = operation;
    if (setjmp(power_cut)) return true;
    install(next);
    return false;
}

static long try_every_cut(const payload *old, const payload *next) {
    static uint8_t before[sizeof flash_words];
    memcpy(before, flash_bytes, sizeof before);
    for (long cut = 0;; cut++) {
        static const int stages[] = {0, 1, 4, 7, 8};
        eighths_done = stages[cut % 5];
        memcpy(flash_bytes, before, sizeof before);
        if (!is_cut_short(next, cut / 5)) return cut;
        assert(boots_into(old) || boots_into(next));
        assert(!is_cut_short(next, -1) && boots_into(next));
    }
}

int main(int count, char **paths) {
    static payload old, next;
    long cuts = 0;
    for (int index = 1; index < count; index++, old = next) {
        FILE *file = fopen(paths[index], "rb");
        next.size = fread(next.bytes, 1, sizeof next.bytes, file);
        fclose(file);
        cuts += try_every_cut(&old, &next);
        assert(boots_into(&next));
    }
    printf("%ld\n", cuts);
    return 0;
}

/* The input is a payload. It is loaded and invoked, in allocations of just the sizes that its header states. */
#include "fuzzing.h"

/* Bytes of every kind in odd rounds, and small words in even ones, which pass for indices and for true. */
static void fill(uint8_t *bytes, size_t count, uint32_t seed, bool small) {
    for (size_t at = 0; at < count; at++) {
        seed = seed * 1664525u + 1013904223u;
        bytes[at] = small ? (uint8_t)(at % 8 == 0 ? seed >> 30 : 0) : (uint8_t)(seed >> 24);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *payload = malloc(size);
    memcpy(payload, data, size);
    repair(payload, size);
    const kl_header *header = (const kl_header *)payload;
    const bool has_room = size >= sizeof *header && header->arena_bytes <= MOST_ARENA_BYTES;
    const size_t arena_bytes = has_room ? header->arena_bytes : 0;
    uint8_t *arena = calloc(arena_bytes, 1);
    kl_model model;
    if (kl_model_load(&model, payload, size, arena, arena_bytes, kl_all_kernels) == KL_OK) {
        fill(arena, arena_bytes, header->checksum, header->checksum & 1);
        for (unsigned index = 0; index < header->input_count; index++) {
            fill(kl_model_input(&model, index), kl_model_input_tensor(&model, index)->bytes, index,
                 header->checksum & 2);
        }
        kl_model_invoke(&model);
        for (unsigned index = 0; index < header->output_count; index++) {
            kl_crc32(0, kl_model_output(&model, index), kl_model_output_tensor(&model, index)->bytes);
        }
    }
    free(arena);
    free(payload);
    return 0;
}

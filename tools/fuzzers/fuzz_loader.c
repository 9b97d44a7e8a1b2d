/* The input is a payload. It is loaded with an allocation of just the stated size for each region, and its entry points
 * are called. */
#include "fuzzing.h"
#include "kl_regions.h"

/* Bytes of every kind in odd rounds, and small words in even ones, which pass for indices and for true. */
static void fill(uint8_t *bytes, size_t count, uint32_t seed, bool small) {
    for (size_t at = 0; at < count; at++) {
        seed = seed * 1664525u + 1013904223u;
        bytes[at] = small ? (uint8_t)(at % 8 == 0 ? seed >> 30 : 0) : (uint8_t)(seed >> 24);
    }
}

static void call(kl_model *model, unsigned entry) {
    const kl_header *header = model->header;
    for (unsigned index = 0; index < header->input_count; index++) {
        fill(kl_model_input(model, index), kl_model_input_tensor(model, index)->bytes, index, header->checksum & 2);
    }
    kl_model_call(model, entry);
    for (unsigned index = 0; index < header->output_count; index++) {
        kl_crc32(0, kl_model_output(model, index), kl_model_output_tensor(model, index)->bytes);
    }
}

static void run(const kl_header *header) {
    const uint32_t count = kl_region_count(header), entries = kl_entry_count(header);
    kl_region regions[KL_MAX_REGIONS];
    for (uint32_t index = 0; index < count; index++) {
        regions[index] = (kl_region){calloc(kl_region_bytes(header, index), 1), kl_region_bytes(header, index)};
    }
    kl_model model;
    if (kl_model_load_regions_trusted(&model, header, header->payload_bytes, regions, count, kl_all_kernels) == KL_OK) {
        for (uint32_t index = 0; index < count; index++) {
            fill(regions[index].memory, regions[index].bytes, header->checksum, header->checksum & 1);
        }
        /* One more than there are, which must be refused. */
        for (uint32_t entry = entries > MOST_ENTRIES ? entries - MOST_ENTRIES : 0; entry <= entries; entry++) {
            call(&model, entry);
        }
        kl_model_reset(&model);
    }
    for (uint32_t index = 0; index < count; index++) free(regions[index].memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *payload = malloc(size);
    memcpy(payload, data, size);
    repair(payload, size);
    if (kl_payload_check(payload, size, MOST_ARENA_BYTES, kl_all_kernels, NULL) == KL_OK)
        run((const kl_header *)payload);
    free(payload);
    return 0;
}

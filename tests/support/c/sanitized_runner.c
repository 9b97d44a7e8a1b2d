/* Runs a payload under ASan and UBSan, from a job on standard input, and writes the outputs to standard output.
 *
 * Each region of the arena is an allocation of its own. It starts out dirty, and while a step runs, all of it is
 * poisoned but the ranges that the step declared. After the samples, every other entry point runs once.
 * Then words of each step's record are forged: the loader must refuse the result, or it must run cleanly too. */
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "forgery.h"
#include "kl_regions.h"

extern const kl_kernel kl_all_kernels[];

typedef struct {
    uint32_t count;
    uint32_t *pairs; /* offset and size */
} range_list;

static void expect(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s\n", what);
        exit(1);
    }
}

static void *receive(void *into, size_t bytes) {
    expect(fread(into, 1, bytes, stdin) == bytes, "the job is cut short");
    return into;
}

static uint32_t receive_word(void) {
    uint32_t word;
    return *(uint32_t *)receive(&word, sizeof word);
}

static kl_status run_step(kl_model *model) {
    const kl_step *step = kl_steps(model->header) + model->next_step++;
    return kl_find_kernel(kl_all_kernels, step->kernel)->run(model, record_of(model, step));
}

static kl_region regions[KL_MAX_REGIONS];

static kl_status call_guarded(kl_model *model, unsigned entry, const range_list *ranges) {
    const kl_region *const end = regions + kl_region_count(model->header);
    kl_status status = kl_model_begin_entry(model, entry);
    while (status == KL_OK && model->next_step < model->stop_step) {
        const range_list *open = ranges + model->next_step;
        for (const kl_region *each = regions; each < end; each++) ASAN_POISON_MEMORY_REGION(each->memory, each->bytes);
        for (uint32_t at = 0; at < open->count; at++) {
            ASAN_UNPOISON_MEMORY_REGION(kl_arena_at(model, open->pairs[2 * at]), open->pairs[2 * at + 1]);
        }
        status = run_step(model);
    }
    for (const kl_region *each = regions; each < end; each++) ASAN_UNPOISON_MEMORY_REGION(each->memory, each->bytes);
    return status;
}

static kl_status load(kl_model *model, const kl_header *header) {
    if (!kl_has_layout(header)) {
        return kl_model_load(model, header, header->payload_bytes, regions->memory, regions->bytes, kl_all_kernels);
    }
    return kl_model_load_regions(model, header, header->payload_bytes, regions, kl_region_count(header),
                                 kl_all_kernels);
}

static void load_exactly(kl_model *model, const kl_header *header) {
    for (uint32_t index = 0; index < kl_region_count(header); index++) {
        const uint32_t bytes = kl_region_bytes(header, index);
        regions[index] = (kl_region){memset(malloc(bytes), 0xA5, bytes), bytes};
    }
    for (kl_region *each = regions; each < regions + KL_MAX_REGIONS; each++) {
        if (each->bytes == 0) continue;
        each->bytes--;
        expect(load(model, header) == KL_ERROR_ARENA_SIZE, "the loader took a region that is one byte short");
        each->bytes++;
    }
    expect(load(model, header) == KL_OK, "the loader refused the payload");
}

static void run_forgeries(kl_model *model, uint32_t count) {
    while (count-- && model->header->step_count) {
        forgery done;
        model->next_step = next_random() % model->header->step_count;
        if (forge(model, kl_steps(model->header) + model->next_step, &done)) run_step(model);
        undo(&done);
    }
}

int main(void) {
    const uint32_t payload_bytes = receive_word();
    uint8_t *payload = receive(malloc(payload_bytes), payload_bytes);
    const kl_header *header = (const kl_header *)payload;
    range_list *ranges = calloc(header->step_count + 1, sizeof *ranges);
    for (uint32_t step = 0; step < header->step_count; step++) {
        ranges[step].count = receive_word();
        ranges[step].pairs = receive(calloc(ranges[step].count + 1, 8), ranges[step].count * 8);
    }
    kl_model model;
    load_exactly(&model, header);
    for (uint32_t samples = receive_word(); samples; samples--) {
        for (unsigned index = 0; index < header->input_count; index++) {
            receive(kl_model_input(&model, index), kl_model_input_tensor(&model, index)->bytes);
        }
        expect(call_guarded(&model, 0, ranges) == KL_OK, "a step gave a status");
        for (unsigned index = 0; index < header->output_count; index++) {
            fwrite(kl_model_output(&model, index), 1, kl_model_output_tensor(&model, index)->bytes, stdout);
        }
    }
    for (unsigned entry = 1; entry < kl_entry_count(header); entry++) call_guarded(&model, entry, ranges);
    run_forgeries(&model, receive_word());
    return 0;
}

/* Changes a step as a hostile payload would. The step's check must refuse the result, or it must run cleanly. */
#ifndef FORGERY_H
#define FORGERY_H

#include "kl_model.h"

enum { MOST_FORGED_WORDS = 4 };

typedef struct {
    uint32_t *words[MOST_FORGED_WORDS];
    uint32_t honest[MOST_FORGED_WORDS];
    uint32_t count;
} forgery;

static uint32_t random_state = 1;

static uint32_t next_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    return random_state ^= random_state << 5;
}

static void *record_of(const kl_model *model, const kl_step *step) {
    return (uint8_t *)model->header + step->record;
}

static bool is_accepted(const kl_model *model, const kl_step *step) {
    return kl_find_kernel(model->kernels, step->kernel)->check(model, record_of(model, step));
}

static uint32_t altered(uint32_t word, uint32_t arena_bytes) {
    const uint32_t random = next_random(), lane = next_random() % 4 * 8;
    const uint32_t choices[] = {
        0,
        UINT32_MAX,
        0x80000000u,
        0x7FFFFFFFu,
        word + (1u << lane),
        word - (1u << lane),
        word * 2u,
        word + 4u,
        word & ~(255u << lane),
        word | (255u << lane),
        word ^ (1u << random % 32),
        random % 9,
        random % (arena_bytes + 1),
    };
    return choices[next_random() % (sizeof choices / sizeof *choices)];
}

/* As far up or down as the check allows, so that a buffer ends flush with its memory and one byte too many shows. */
static void push_to_the_edge(const kl_model *model, const kl_step *step, uint32_t *word) {
    const uint32_t direction = next_random() % 3 ? 1u : UINT32_MAX;
    for (uint32_t stride = next_random() % 4 ? 1u << 14 : 1u << 31; stride; stride /= 2) {
        *word += direction * stride;
        if (!is_accepted(model, step)) *word -= direction * stride;
    }
}

/* What comes before the records and the constants. No step's check answers for it. */
static uint32_t directory_bytes(const kl_header *header) {
    const size_t layout = kl_has_layout(header) ? sizeof(kl_layout) + kl_entry_count(header) * sizeof(kl_entry) : 0;
    return (uint32_t)((size_t)((const uint8_t *)kl_layout_of(header) - (const uint8_t *)header) + layout);
}

/* Mostly a word of the record, and now and then one of the constants that it points to. */
static uint32_t *any_word(const kl_model *model, const kl_step *step) {
    const uint32_t record_words = kl_find_kernel(model->kernels, step->kernel)->record_bytes / 4u;
    uint32_t *word = (uint32_t *)record_of(model, step) + next_random() % record_words;
    const uint32_t constant = (*word - KL_REF_PAYLOAD) / 4 + next_random() % (2u << next_random() % 8);
    const uint32_t first = directory_bytes(model->header) / 4;
    const bool is_inside = constant >= first && constant < model->header->payload_bytes / 4;
    return is_inside && next_random() % 2 ? (uint32_t *)model->header + constant : word;
}

/* Returns whether the check accepts the step now. */
static bool forge(const kl_model *model, const kl_step *step, forgery *done) {
    const uint32_t changes = next_random() % MOST_FORGED_WORDS + 1;
    for (done->count = 0; done->count < changes;) {
        uint32_t *word = done->words[done->count] = any_word(model, step);
        done->honest[done->count++] = *word;
        if (next_random() % 2) {
            push_to_the_edge(model, step, word);
        } else {
            *word = altered(*word, model->header->arena_bytes);
        }
    }
    return is_accepted(model, step);
}

static void undo(forgery *done) {
    while (done->count--) *done->words[done->count] = done->honest[done->count];
}

#endif

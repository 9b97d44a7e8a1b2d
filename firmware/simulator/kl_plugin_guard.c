/* Simulator only: calls a plugin on copies of its buffers, with margins that show whether it stayed inside them.
 * In the arena a stray write would land on other tensors, or on nothing that a comparison looks at. */
#include <stdlib.h>
#include <string.h>

#include "kl_plugin.h"

enum {
    PATTERN = 0xA5, /* also what outputs and scratch hold at first, so that nothing can count on zeros */
    LEAST_MARGIN = 4096,
    MOST_MARGIN = 1 << 20,
    MOST_BUFFERS = 2 * KL_PLUGIN_MOST_TENSORS + 2
};

/* The status of a stray write is KL_STRAY_WRITE, which the host defines, plus the role of the buffer. */
typedef enum { INPUT, OUTPUT, SCRATCH, STATE } role;

typedef struct {
    role role;
    void *original;
    uint8_t *copy;
    size_t bytes, margin;
} buffer;

typedef struct {
    buffer all[MOST_BUFFERS];
    uint32_t count;
    bool lacks_memory;
} buffers;

static void *stand_in(buffers *list, role role, const void *original, size_t bytes) {
    /* The commonest slip takes a count of bytes for one of elements, which may be 8 bytes wide. */
    const size_t margin = LEAST_MARGIN + (bytes < MOST_MARGIN / 8 ? 8 * bytes / 64 * 64 : MOST_MARGIN);
    uint8_t *block = malloc(bytes + 2 * margin);
    if (!block) {
        list->lacks_memory = true;
        return NULL;
    }
    memset(block, PATTERN, bytes + 2 * margin);
    if (role == INPUT || role == STATE) memcpy(block + margin, original, bytes);
    list->all[list->count++] = (buffer){role, (void *)original, block + margin, bytes, margin};
    return block + margin;
}

static bool is_untouched(const uint8_t *margin, size_t bytes) {
    return margin[0] == PATTERN && !memcmp(margin, margin + 1, bytes - 1);
}

static bool was_respected(const buffer *each) {
    return is_untouched(each->copy - each->margin, each->margin) &&
           is_untouched(each->copy + each->bytes, each->margin) &&
           (each->role != INPUT || !memcmp(each->copy, each->original, each->bytes));
}

kl_status kl_plugin_run_guarded(kl_model *model, const void *record, kl_plugin_function *function) {
    kl_plugin_call call;
    buffers list = {.count = 0};
    kl_plugin_bind(model, record, &call);
    for (uint32_t at = 0; at < call.input_count; at++) {
        call.inputs[at] = stand_in(&list, INPUT, call.inputs[at], call.input_tensors[at].bytes);
    }
    for (uint32_t at = 0; at < call.output_count; at++) {
        call.outputs[at] = stand_in(&list, OUTPUT, call.outputs[at], call.output_tensors[at].bytes);
    }
    if (call.scratch) call.scratch = stand_in(&list, SCRATCH, call.scratch, call.scratch_bytes);
    if (call.state) call.state = stand_in(&list, STATE, call.state, call.state_bytes);

    kl_status status = list.lacks_memory ? KL_ERROR_PLUGIN : function(&call);
    for (const buffer *each = list.all; each < list.all + list.count; each++) {
        if (!was_respected(each)) status = (kl_status)(KL_STRAY_WRITE + each->role);
        if (each->role == OUTPUT || each->role == STATE) memcpy(each->original, each->copy, each->bytes);
        free(each->copy - each->margin);
    }
    return status;
}

/* What the fuzz targets share. */
#ifndef FUZZING_H
#define FUZZING_H

#include <stdlib.h>
#include <string.h>

#include "kl_crc.h"
#include "kl_model.h"

/* A payload may rightly ask for long runs. These keep each short, so that a time-out means a loop without bound. */
enum { MOST_ARENA_BYTES = 1 << 14, MOST_JUMPS = 8, MOST_STEPS = 256, MOST_ENTRIES = 8 };

extern const kl_kernel kl_all_kernels[];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes the header's size and checksum right, so that a mutation reaches the checks behind them. */
static inline void repair(uint8_t *payload, size_t bytes) {
    kl_header header;
    if (bytes < sizeof header) return;
    memcpy(&header, payload, sizeof header);
    header.payload_bytes = (uint32_t)bytes;
    if (header.max_jumps > MOST_JUMPS) header.max_jumps = MOST_JUMPS;
    if (header.step_count > MOST_STEPS && header.step_count < bytes / sizeof(kl_step)) header.step_count = MOST_STEPS;
    memcpy(payload, &header, sizeof header);
    const size_t first = offsetof(kl_header, checksum) + sizeof header.checksum;
    header.checksum = kl_crc32(0, payload + first, bytes - first);
    memcpy(payload, &header, sizeof header);
}

#endif

#include "kl_bounds.h"
#include "kl_records_copy.h"

KL_DECLARE_KERNEL(fill);

KL_SHARED kl_status kl_fill_run(kl_model *model, const void *record) {
    const kl_fill_record *fill = record;
    uint8_t *output = kl_arena_at(model, fill->output);
    uint32_t done = fill->bytes < sizeof fill->pattern ? fill->bytes : sizeof fill->pattern;
    kl_memcpy(output, fill->pattern, done);
    /* Doubling what is there leaves the work to the C library's fastest loop. */
    while (done < fill->bytes) {
        const uint32_t more = done < fill->bytes - done ? done : fill->bytes - done;
        kl_memcpy(output + done, output, more);
        done += more;
    }
    return KL_OK;
}

KL_SHARED bool kl_fill_check(const kl_model *model, const void *record) {
    const kl_fill_record *fill = record;
    return kl_in_arena(model, fill->output, fill->bytes, 1);
}

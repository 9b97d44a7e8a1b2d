#include "kl_self_test.h"

#include "kl_crc.h"
#include "kl_kernel.h"

static void fill_inputs(kl_model *model, const kl_self_test *test, uint32_t invocation) {
    for (uint32_t index = 0; index < test->pattern_count; index++) {
        const kl_input_pattern *pattern = &test->patterns[index];
        uint8_t *input = kl_model_input(model, index);
        uint32_t from = pattern->input_bytes % pattern->count * invocation % pattern->count;
        for (uint32_t at = 0; at < pattern->input_bytes; at++) {
            input[at] = pattern->bytes[from];
            if (++from == pattern->count) from = 0;
        }
    }
}

static kl_status run_and_compare(kl_model *model, const kl_self_test *test) {
    kl_status status = kl_model_reset(model);
    for (uint32_t invocation = 0; status == KL_OK && invocation < test->warm_ups; invocation++) {
        fill_inputs(model, test, invocation);
        status = kl_model_invoke(model);
    }
    if (status != KL_OK) return status;
    fill_inputs(model, test, test->warm_ups);
    status = kl_model_begin(model);
    uint32_t checksum = 0;
    for (uint32_t index = 0; status == KL_OK && index < test->probe_count; index++) {
        const kl_probe *probe = &test->probes[index];
        status = kl_model_run_until(model, probe->ready);
        checksum = kl_crc32(checksum, kl_arena_at(model, probe->at), probe->bytes);
    }
    return status != KL_OK ? status : checksum == test->checksum ? KL_OK : KL_ERROR_CHECKSUM;
}

KL_SHARED KL_COLD kl_status kl_run_self_test(kl_model *model, const kl_self_test *test) {
    const kl_status status = run_and_compare(model, test), reset = kl_model_reset(model);
    return status != KL_OK ? status : reset;
}

/* Runtime: runs a model on a stored input, and compares the checksum of its layers' results with the simulator's. */
#ifndef KL_SELF_TEST_H
#define KL_SELF_TEST_H

#include "kernlet.h"

/* An input is filled by repeating these bytes. Each invocation goes on from where the last one stopped. */
typedef struct {
    const uint8_t *bytes;
    uint32_t count;
    uint32_t input_bytes;
} kl_input_pattern;

/* Bytes of the arena that hold a result just before the step `ready` runs. */
typedef struct {
    uint32_t ready;
    kl_ref at;
    uint32_t bytes;
} kl_probe;

typedef struct {
    const kl_input_pattern *patterns; /* one for each input */
    const kl_probe *probes;           /* in the order of the steps */
    uint32_t pattern_count, probe_count;
    uint32_t warm_ups; /* invocations that only fill the state, before the one that is probed */
    uint32_t checksum; /* the CRC-32 of all that is probed */
} kl_self_test;

/* Gives KL_ERROR_CHECKSUM if the results differ. It clears the model's state before and after. */
kl_status kl_run_self_test(kl_model *model, const kl_self_test *test);

#endif

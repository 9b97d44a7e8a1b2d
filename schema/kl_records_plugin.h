/* A step that calls the user's own C. Every plugin has this record, and an id that is made from its name. */
#ifndef KL_RECORDS_PLUGIN_H
#define KL_RECORDS_PLUGIN_H

#include "kl_payload.h"

enum { KL_PLUGIN_MOST_TENSORS = 8 }; /* inputs, and outputs too */

typedef struct {
    kl_ref start;
    uint32_t bytes; /* if 0, there are none, and `start` means nothing */
} kl_plugin_bytes;

typedef struct {
    kl_plugin_bytes name;       /* in the payload, with no terminator; two names can give one id */
    kl_plugin_bytes parameters; /* in the payload; these three are at multiples of KL_ALIGNMENT */
    kl_plugin_bytes scratch;
    kl_plugin_bytes state;
    kl_ref tensors; /* a kl_tensor in the payload for each input and then each output, whose offset is not used */
    uint16_t input_count;
    uint16_t output_count;
    kl_ref inputs[KL_PLUGIN_MOST_TENSORS];
    kl_ref outputs[KL_PLUGIN_MOST_TENSORS];
} kl_plugin_record;
KL_ASSERT_SIZE(kl_plugin_record, 104);

#endif

/* TFLM's interface: what ties the array that an application gives to GetModel to an exported model. */
#ifndef KL_TFLM_MODEL_H
#define KL_TFLM_MODEL_H

#include "kernlet.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KL_TFLM_HEAD_BYTES = 64, KL_TFLM_STUB_BYTES = 16 };

typedef struct {
    uint8_t stub[KL_TFLM_STUB_BYTES]; /* stands in for the .tflite file */
    uint8_t head[KL_TFLM_HEAD_BYTES]; /* how that file starts */
    uint32_t file_bytes;
    uint32_t file_checksum; /* zlib's CRC-32 */
    uint32_t input_count;
    uint32_t output_count;
    uint32_t persistent_bytes; /* must keep their values between invocations */
    uint32_t scratch_bytes;    /* may be shared with other models */
    kl_status (*load)(kl_model *model, uint8_t *persistent, uint8_t *scratch);
} kl_tflm_model;

/* Whether the array is the model's file, or its stub. */
bool kl_tflm_is_model(const kl_tflm_model *model, const void *array);

#ifdef __cplusplus
}
#endif

#endif

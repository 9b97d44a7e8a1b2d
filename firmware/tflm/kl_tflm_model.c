#include "kl_tflm_model.h"

#include "kl_crc.h"

/* Unlike memcmp, it is sure to read nothing past the first difference. */
static bool starts_with(const uint8_t *array, const uint8_t *start, size_t bytes) {
    while (bytes && *array == *start) array++, start++, bytes--;
    return bytes == 0;
}

/* GetModel is given no length, so the checksum must not run off the end of some smaller model. A file's head has the
 * offsets of tables at its far end, so a file with the same head is about as long. */
KL_SHARED bool kl_tflm_is_model(const kl_tflm_model *model, const void *array) {
    if (!array) return false;
    if (starts_with(array, model->stub, sizeof model->stub)) return true;
    const size_t head_bytes = model->file_bytes < sizeof model->head ? model->file_bytes : sizeof model->head;
    return starts_with(array, model->head, head_bytes) && kl_crc32(0, array, model->file_bytes) == model->file_checksum;
}

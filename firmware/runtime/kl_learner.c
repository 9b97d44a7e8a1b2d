/* Runtime: the target, the loss and the parameters of a model that learns. */
#include "kl_learner.h"

#include "kl_crc.h"
#include "kl_records_learning.h"

#if KL_FORMAT_2

KL_SHARED float *kl_learner_state(const kl_model *model, const kl_learner *learner) {
    return kl_model_bytes(model, learner->offset, (KL_TARGET + learner->targets + learner->parameters) * sizeof(float));
}

KL_SHARED kl_status kl_learner_write(const kl_model *model, const kl_learner *learner, uint32_t first,
                                     const float *values, uint32_t count) {
    float *state = kl_learner_state(model, learner);
    if (!state) return KL_ERROR_NOT_READY;
    kl_memcpy(state + first, values, count * sizeof(float));
    return KL_OK;
}

KL_SHARED kl_status kl_learner_set_class(const kl_model *model, const kl_learner *learner, uint32_t index) {
    float *state = kl_learner_state(model, learner);
    if (!state) return KL_ERROR_NOT_READY;
    const uint32_t classes = learner->classes, first = classes == 1;
    if (index >= classes + first) return KL_ERROR_INDEX;
    for (uint32_t row = 0; row < learner->targets; row += classes) {
        for (uint32_t at = 0; at < classes; at++) state[KL_TARGET + row + at] = first + at == index ? 1.0f : 0.0f;
    }
    return KL_OK;
}

static kl_parameters_header header_for(const kl_learner *learner, const void *parameters) {
    kl_parameters_header header;
    header.magic = KL_PARAMETERS_MAGIC;
    kl_memcpy(header.model, learner->model, sizeof header.model);
    header.checksum = kl_crc32(0, header.model, sizeof header.model);
    header.checksum = kl_crc32(header.checksum, parameters, learner->parameters * sizeof(float));
    return header;
}

KL_INLINE bool has_room(const kl_learner *learner, const void *block, size_t bytes) {
    return block && bytes >= sizeof(kl_parameters_header) + learner->parameters * sizeof(float);
}

KL_SHARED kl_status kl_learner_save(const kl_model *model, const kl_learner *learner, void *block, size_t bytes) {
    const float *state = kl_learner_state(model, learner);
    if (!state) return KL_ERROR_NOT_READY;
    if (!has_room(learner, block, bytes)) return KL_ERROR_PARAMETERS;
    const float *parameters = state + KL_TARGET + learner->targets;
    const kl_parameters_header header = header_for(learner, parameters);
    kl_memcpy(block, &header, sizeof header);
    kl_memcpy((uint8_t *)block + sizeof header, parameters, learner->parameters * sizeof(float));
    return KL_OK;
}

KL_SHARED kl_status kl_learner_restore(kl_model *model, const kl_learner *learner, const void *block, size_t bytes) {
    float *state = kl_learner_state(model, learner);
    if (!state) return KL_ERROR_NOT_READY;
    if (!has_room(learner, block, bytes)) return KL_ERROR_PARAMETERS;
    const uint8_t *parameters = (const uint8_t *)block + sizeof(kl_parameters_header);
    const kl_parameters_header expected = header_for(learner, parameters);
    kl_parameters_header stored;
    kl_memcpy(&stored, block, sizeof stored);
    if (stored.magic != expected.magic) return KL_ERROR_PARAMETERS;
    for (uint32_t at = 0; at < sizeof stored.model; at++) {
        if (stored.model[at] != expected.model[at]) return KL_ERROR_PARAMETERS;
    }
    if (stored.checksum != expected.checksum) return KL_ERROR_CHECKSUM;
    const float rate = state[KL_LEARNING_RATE];
    const kl_status status = kl_model_reload(model);
    state[KL_LEARNING_RATE] = rate;
    kl_memcpy(state + KL_TARGET + learner->targets, parameters, learner->parameters * sizeof(float));
    return status;
}

#endif

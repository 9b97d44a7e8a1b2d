/* Runtime: the target, the loss and the parameters of a model that learns. An export wraps these in its own names. */
#ifndef KL_LEARNER_H
#define KL_LEARNER_H

#include "kernlet.h"

/* Such a model has one run of floats in its arena: these two, then the target, and then the parameters. */
enum { KL_LEARNING_RATE, KL_LOSS, KL_TARGET };

typedef struct {
    uint32_t offset;     /* of that run, in the arena */
    uint32_t targets;    /* floats */
    uint32_t classes;    /* floats in each row of the target; 0 if the loss has no classes */
    uint32_t parameters; /* floats */
    uint8_t model[8];    /* as in kl_parameters_header */
} kl_learner;

/* The run of floats, or null if the model is not loaded. */
float *kl_learner_state(const kl_model *model, const kl_learner *learner);

/* Sets `count` floats of that run, from `first` on. */
kl_status kl_learner_write(const kl_model *model, const kl_learner *learner, uint32_t first, const float *values,
                           uint32_t count);

/* With one class, the target is the probability of class 1, and the index is 0 or 1. */
kl_status kl_learner_set_class(const kl_model *model, const kl_learner *learner, uint32_t index);

/* `block` needs no alignment, and `bytes` may be more than it takes. */
kl_status kl_learner_save(const kl_model *model, const kl_learner *learner, void *block, size_t bytes);

/* As a load, but with the block's parameters, and it keeps the learning rate. A block that is refused changes nothing.
 */
kl_status kl_learner_restore(kl_model *model, const kl_learner *learner, const void *block, size_t bytes);

#endif

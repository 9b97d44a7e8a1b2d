/* Stands in for kl_model.c in a board's firmware, and has interrupts fire while the steps run. */
#define kl_model_run_until run_quietly
#include "kl_model.c"
#undef kl_model_run_until

#include "interrupts.h"

kl_status kl_model_run_until(kl_model *model, uint32_t stop);

kl_status kl_model_run_until(kl_model *model, uint32_t stop) {
    uint32_t memory[VECTOR_WORDS];
    start_interrupts(memory);
    const kl_status status = run_quietly(model, stop);
    stop_interrupts();
    return status;
}

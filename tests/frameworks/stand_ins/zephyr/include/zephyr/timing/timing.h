#include "mps2.h"

#ifdef CONFIG_TIMING_FUNCTIONS
static inline void timing_init(void) {
}
static inline void timing_start(void) {
}

static inline uint64_t timing_counter_get(void) {
    return MICROSECONDS;
}
#endif

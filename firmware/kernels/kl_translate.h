#ifndef KL_TRANSLATE_H
#define KL_TRANSLATE_H

#include "kl_kernel.h"

/* output[i] = table[input[i]], for at least one byte. The output may overlap the input from below. */
void kl_translate_portable(const uint8_t *input, uint8_t *output, uint32_t count, const uint8_t *table);

#define kl_translate kl_translate_portable

#endif

#ifndef KL_TRANSLATE_H
#define KL_TRANSLATE_H

#include "kl_kernel.h"

/* output[i] = table[input[i]], for at least one byte. The output may overlap the input from below. */
void kl_translate_portable(const uint8_t *input, uint8_t *output, uint32_t count, const uint8_t *table);
void kl_translate_helium(const uint8_t *input, uint8_t *output, uint32_t count, const uint8_t *table);

#if KL_HAS_HELIUM
#define kl_translate kl_translate_helium
#else
#define kl_translate kl_translate_portable
#endif

#endif

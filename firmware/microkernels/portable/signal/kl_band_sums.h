/* Microkernel contract: the weighted sums of a filter bank. */
#ifndef KL_BAND_SUMS_H
#define KL_BAND_SUMS_H

#include "kl_kernel.h"
#include "kl_records_features.h"

#ifndef kl_band_sums
#define kl_band_sums kl_band_sums_portable
#endif

typedef uint64_t KL_MAY_ALIAS kl_any_u64;

/* Computes one channel or more, from the bands and weights that kl_filter_bank_record describes. */
typedef void kl_band_loop(kl_any_u64 *output, const kl_word *input, const kl_band_of_bins *bands,
                          const kl_halfword *weights, uint32_t channels);
kl_band_loop kl_band_sums, kl_band_sums_portable;

KL_ASSERT_LAYOUT(kl_band_of_bins);

#endif

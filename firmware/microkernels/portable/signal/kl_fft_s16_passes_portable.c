/* Microkernel: the portable twin of kl_fft_s16_passes.h. */
#include "kl_fft_s16_passes.h"
#include "kl_parts_s16.h"

#include "kl_butterflies.h"

KL_INLINE kl_point share_at(const kl_word *point, int32_t radix) {
    return kl_share(kl_load_point((const kl_point *)point), radix);
}

KL_SHARED void kl_fft_s16_gather_2_portable(const kl_word *const *legs, const kl_halfword *order, kl_word *output,
                                            uint32_t count) {
    for (const kl_word *a = legs[0], *b = legs[1]; count; count--) {
        kl_join_2((kl_point *)output + *order++, 1, share_at(a++, 2), share_at(b++, 2));
    }
}

KL_SHARED void kl_fft_s16_gather_4_portable(const kl_word *const *legs, const kl_halfword *order, kl_word *output,
                                            uint32_t count) {
    for (const kl_word *a = legs[0], *b = legs[1], *c = legs[2], *d = legs[3]; count; count--) {
        kl_point *results = (kl_point *)output + *order++;
        kl_join_4(results, 1, 1, share_at(a++, 4), share_at(b++, 4), share_at(c++, 4), share_at(d++, 4));
    }
}

KL_SHARED void kl_fft_s16_stage_4_portable(kl_word *data, const kl_word *twiddles, uint32_t span, const kl_word *end) {
    for (; data != end; data += 4 * span) {
        kl_point *group = (kl_point *)data;
        const kl_point *turns = (const kl_point *)twiddles;
        kl_butterfly_4(group, span, NULL, false);
        for (kl_point *at = group + 1; at != group + span; at++, turns += 3) kl_butterfly_4(at, span, turns, false);
    }
}

KL_SHARED void kl_fft_s16_split_portable(kl_word *bins, const kl_word *twiddles, uint32_t points) {
    kl_split_bins((kl_point *)bins, points, (const kl_point *)twiddles);
}

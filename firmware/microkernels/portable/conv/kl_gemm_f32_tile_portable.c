/* Microkernel: the portable twin of kl_gemm_f32_tile.h. */
#include "kl_gemm_f32_tile.h"

#ifdef KL_PORTABLE_GEMM_F32_TILE

KL_SHARED void kl_gemm_f32_tile_row_portable(float *sums, const float *patch, const float *const filters[4],
                                             uint32_t depth) {
    float a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    for (uint32_t at = 0; at < depth; at++) {
        a += kl_rounded(patch[at] * filters[0][at]);
        b += kl_rounded(patch[at] * filters[1][at]);
        c += kl_rounded(patch[at] * filters[2][at]);
        d += kl_rounded(patch[at] * filters[3][at]);
    }
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
}

KL_SHARED void kl_gemm_f32_tile_portable(float *sums, const float *const patches[4], const float *const filters[4],
                                         uint32_t depth) {
    for (uint32_t pixel = 0; pixel < 4; pixel++) {
        kl_gemm_f32_tile_row_portable(sums + pixel * KL_F32_TILE_CHANNELS, patches[pixel], filters, depth);
    }
}

#endif

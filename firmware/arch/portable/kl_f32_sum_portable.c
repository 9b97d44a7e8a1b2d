#include "kl_f32_sum.h"

KL_SHARED void kl_f32_sum_rows_portable(const float *input, const kl_reduce_tile *tile, float *totals) {
    for (uint32_t lane = 0; lane < tile->lanes; lane++, input += tile->stride / sizeof *input) {
        float first = totals[lane], second = 0, third = 0, fourth = 0;
        uint32_t term = 0;
        for (; term + 4 <= tile->terms; term += 4) {
            first += input[term];
            second += input[term + 1];
            third += input[term + 2];
            fourth += input[term + 3];
        }
        float total = (first + second) + (third + fourth);
        for (; term < tile->terms; term++) total += input[term];
        totals[lane] = total;
    }
}

KL_SHARED void kl_f32_sum_columns_portable(const float *input, const kl_reduce_tile *tile, float *totals) {
    for (uint32_t term = 0; term < tile->terms; term++, input += tile->stride / sizeof *input) {
        for (uint32_t lane = 0; lane < tile->lanes; lane++) totals[lane] += input[lane];
    }
}

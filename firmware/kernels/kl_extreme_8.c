#include "kl_narrow_extreme.h"

static void greatest_of_rows(const uint8_t *input, const kl_reduce_tile *tile, uint32_t *totals) {
    kl_greatest_of_rows(input, tile, totals, 1);
}

static void greatest_of_columns(const uint8_t *input, const kl_reduce_tile *tile, uint32_t *totals) {
    kl_greatest_of_columns(input, tile, totals, 1);
}

KL_DEFINE_NARROW_REDUCE(extreme_8, 1, greatest_of_rows, greatest_of_columns)

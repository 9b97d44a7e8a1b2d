#include "kl_compensated.h"
#include "kl_f32_sum.h"

KL_DECLARE_KERNEL(sum_f32);

/* Rounding errors grow with the length of a plain sum, so no more terms than this are added plainly. The sums of such
 * blocks are added with Kahan's compensation, which keeps the error at that of one block for any number of them. */
enum { BLOCK_TERMS = 128 };

typedef struct {
    float block[KL_REDUCE_LANES];  /* starts as what the last addition to `closed` lost */
    float closed[KL_REDUCE_LANES]; /* the sum of earlier blocks */
} sums;

static KL_NOINLINE void close_block(sums *sum, uint32_t lanes) {
    for (uint32_t lane = 0; lane < lanes; lane++) sum->block[lane] = kl_add_lossy(sum->closed + lane, sum->block[lane]);
}

static void sum_lanes(const void *record, const uint8_t *input, uint32_t lanes, void *output) {
    const kl_sum_f32_record *reduce = record;
    const kl_reduce_layout *layout = &reduce->layout;
    const kl_reduce_axis inner = layout->reduced[0];
    const bool is_rows = kl_reduces_rows(layout, sizeof(float));
    kl_f32_fold *const fold = is_rows ? kl_f32_sum_rows : kl_f32_sum_columns;
    kl_reduce_tile tile = {lanes, 0, is_rows ? layout->kept[0].stride : inner.stride, 0};
    sums sum;
    for (uint32_t lane = 0; lane < lanes; lane++) sum.block[lane] = sum.closed[lane] = 0;
    uint32_t room = BLOCK_TERMS;
    kl_reduce_position position = {{0}};
    do {
        const uint8_t *at = input;
        uint32_t left = inner.count;
        while (left > room) {
            tile.terms = room;
            if (room) fold((const float *)at, &tile, sum.block);
            close_block(&sum, lanes);
            at += room * inner.stride;
            left -= room;
            room = BLOCK_TERMS;
        }
        tile.terms = left;
        room -= left;
        fold((const float *)at, &tile, sum.block);
    } while (kl_reduce_advance(layout->reduced, &position, &input));
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const float total = sum.closed[lane] + sum.block[lane];
        ((float *)output)[lane] = reduce->is_mean ? total / reduce->divisor : total;
    }
}

KL_SHARED kl_status kl_sum_f32_run(kl_model *model, const void *record) {
    return kl_reduce_walk(model, record, sum_lanes);
}

KL_SHARED bool kl_sum_f32_check(const kl_model *model, const void *record) {
    return kl_reduce_f32_is_sound(model, record);
}

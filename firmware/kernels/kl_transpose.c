#include "kl_transpose_tiles.h"

KL_DECLARE_KERNEL(transpose);

static kl_tile_mover *mover_for(const kl_copy_axis *rows, const kl_copy_axis *columns, uint32_t width) {
    if (rows->count == KL_WOVEN_PLANES) return KL_TILES(weave);
    if (columns->count == KL_WOVEN_PLANES) return KL_TILES(unweave);
    return width == 1 ? KL_TILES(transpose_8) : width == 2 ? KL_TILES(transpose_16) : KL_TILES(transpose_32);
}

/* Lines of tiles run along the longer side. Where a side is no multiple of the tile's, the last tile overlaps the
 * one before it, so that no edge needs a slower loop. */
static void transpose_matrix(uint8_t *output, const uint8_t *input, const kl_copy_axis *axes, uint32_t width) {
    const kl_copy_axis *rows = axes, *columns = axes + 1;
    const kl_copy_axis along = rows->count > columns->count ? *rows : *columns;
    const kl_copy_axis across = rows->count > columns->count ? *columns : *rows;
    const kl_tile_line line = {rows->input_stride, columns->output_stride,
                               (int32_t)((uint32_t)along.input_stride * KL_TILE_SIDE),
                               (int32_t)((uint32_t)along.output_stride * KL_TILE_SIDE)};
    kl_tile_mover *move = mover_for(rows, columns, width);
    const int32_t last_tile = (int32_t)along.count - KL_TILE_SIDE;
    for (int32_t left = (int32_t)across.count - KL_TILE_SIDE;;) {
        move(output, input, &line, along.count / KL_TILE_SIDE);
        if (along.count % KL_TILE_SIDE) {
            move(output + last_tile * along.output_stride, input + last_tile * along.input_stride, &line, 1);
        }
        if (left <= 0) return;
        const int32_t advance = left < KL_TILE_SIDE ? left : KL_TILE_SIDE;
        input += advance * across.input_stride;
        output += advance * across.output_stride;
        left -= advance;
    }
}

KL_SHARED kl_status kl_transpose_run(kl_model *model, const void *record) {
    const kl_transpose_record *copy = record;
    kl_walk(model, copy, kl_arena_at(model, copy->output), kl_operand_at(model, copy->input), transpose_matrix, 2);
    return KL_OK;
}

static bool has_tile(const kl_copy_axis *rows, const kl_copy_axis *columns, uint32_t width) {
    if (rows->output_stride != (int32_t)width || columns->input_stride != (int32_t)width) return false;
    if (rows->count == KL_WOVEN_PLANES) {
        return width == 1 && columns->output_stride == KL_WOVEN_PLANES && columns->count >= KL_TILE_SIDE;
    }
    if (rows->count < KL_TILE_SIDE) return false;
    if (columns->count == KL_WOVEN_PLANES) return width == 1 && rows->input_stride == KL_WOVEN_PLANES;
    return (width == 1 || width == 2 || width == 4) && columns->count >= KL_TILE_SIDE;
}

KL_SHARED bool kl_transpose_check(const kl_model *model, const void *record) {
    const kl_transpose_record *copy = record;
    kl_footprint footprint;
    if (copy->rank < 2 || !kl_footprint_of(model, copy, &footprint)) return false;
    const kl_copy_axis *axes = kl_constant_at(model, copy->axes);
    uint32_t offsets = copy->input | copy->output;
    for (uint32_t axis = 0; axis < copy->rank; axis++) {
        offsets |= (uint32_t)(axes[axis].input_stride | axes[axis].output_stride);
    }
    return has_tile(axes, axes + 1, copy->run_bytes) && (offsets & (copy->run_bytes - 1)) == 0 &&
           kl_footprint_fits(model, copy, &footprint);
}

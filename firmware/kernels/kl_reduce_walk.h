/* How every reduction visits its input: in place, a few lanes at a time, and in the order of the outputs. */
#ifndef KL_REDUCE_WALK_H
#define KL_REDUCE_WALK_H

#include "kl_bounds.h"
#include "kl_records_reduce.h"
#include "kl_types.h"

enum { KL_REDUCE_LANES = 32 };

/* Reduces from 1 to KL_REDUCE_LANES neighbours along kept[0]. The record starts with its layout. */
typedef void kl_reduce_lanes(const void *record, const uint8_t *input, uint32_t lanes, void *output);

kl_status kl_reduce_walk(const kl_model *model, const void *record, kl_reduce_lanes *reduce);

/* Whether the layout has known types, forms rows or columns, and stays inside its operands. */
bool kl_reduce_layout_is_sound(const kl_model *model, const kl_reduce_layout *layout);

KL_INLINE bool kl_reduce_f32_is_sound(const kl_model *model, const kl_reduce_layout *layout) {
    return layout->input_type == KL_TYPE_FLOAT32 && layout->output_type == KL_TYPE_FLOAT32 &&
           kl_reduce_layout_is_sound(model, layout);
}

/* A position along all axes of a list but the first, which is left to an inner loop. It starts as zeros. */
typedef struct {
    uint32_t along[KL_REDUCE_AXES - 1];
} kl_reduce_position;

/* Moves the position and the input on. Returns false after the last position, when both are back at the first. */
KL_INLINE bool kl_reduce_advance(const kl_reduce_axis *axes, kl_reduce_position *position, const uint8_t **input) {
    for (uint32_t outer = 0; outer < KL_REDUCE_AXES - 1 && axes[outer + 1].count > 1; outer++) {
        const kl_reduce_axis axis = axes[outer + 1];
        if (++position->along[outer] < axis.count) {
            *input += axis.stride;
            return true;
        }
        position->along[outer] = 0;
        *input -= (axis.count - 1) * axis.stride;
    }
    return false;
}

/* What an inner loop folds in one call. Neither count is 0. */
typedef struct {
    uint32_t lanes;
    uint32_t terms;
    uint32_t stride; /* in bytes: between the lanes of rows, and between the terms of columns */
    uint32_t flip;   /* see kl_narrow_reduce */
} kl_reduce_tile;

KL_INLINE bool kl_reduces_rows(const kl_reduce_layout *layout, uint32_t width) {
    return layout->reduced[0].stride == width;
}

#endif

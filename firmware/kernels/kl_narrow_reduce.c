#include "kl_narrow_reduce.h"

#include "kl_fixed.h"

static void store(const kl_narrow_reduce *record, const uint32_t *totals, uint32_t lanes, void *output) {
    const uint32_t width = kl_type_bytes(record->layout.output_type);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        int32_t value = (int32_t)((totals[lane] ^ record->complement) + record->bias);
        if (record->is_scaled) value = kl_rescale(value, record->factor);
        value = kl_wrapping_add(kl_clamp(value, record->low, record->high), record->zero_point);
        if (width == 1) {
            ((uint8_t *)output)[lane] = (uint8_t)value;
        } else if (width == 2) {
            ((kl_halfword *)output)[lane] = (uint16_t)value;
        } else {
            ((kl_word *)output)[lane] = (uint32_t)value;
        }
    }
}

KL_SHARED void kl_narrow_reduce_lanes(const kl_narrow_reduce *record, const uint8_t *input, uint32_t lanes,
                                      void *output, const kl_narrow_folds *folds) {
    const kl_reduce_layout *layout = &record->layout;
    const bool is_rows = kl_reduces_rows(layout, folds->width);
    const uint32_t stride = is_rows ? layout->kept[0].stride : layout->reduced[0].stride;
    const kl_reduce_tile tile = {lanes, layout->reduced[0].count, stride, record->flip};
    kl_narrow_fold *const fold = is_rows ? folds->rows : folds->columns;
    uint32_t totals[KL_REDUCE_LANES];
    kl_memset(totals, 0, lanes * sizeof *totals);
    kl_reduce_position position = {{0}};
    do {
        fold(input, &tile, totals);
    } while (kl_reduce_advance(layout->reduced, &position, &input));
    store(record, totals, lanes, output);
}

KL_SHARED bool kl_narrow_reduce_is_sound(const kl_model *model, const kl_narrow_reduce *record, uint32_t width) {
    return kl_type_bytes(record->layout.input_type) == width && kl_factor_is_sound(record->factor) &&
           kl_reduce_layout_is_sound(model, &record->layout);
}

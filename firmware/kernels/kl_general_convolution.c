#include "kl_general_layer.h"
#include "kl_patch.h"
#include "kl_s16_tile.h"

KL_DECLARE_KERNEL(general_convolution);

enum { PIXELS = KL_GENERAL_TILE_PIXELS, CHANNELS = 2 };

/* One or two pixels on their way through the filters of one group. */
typedef struct {
    int16_t *patches[PIXELS]; /* less the input's zero point */
    int64_t totals[PIXELS];   /* of each patch, to take the weights' zero points out */
    uint32_t pixels;
    uint32_t products;     /* values in a patch */
    uint32_t first_weight; /* of this image's filter */
    uint32_t output;       /* the index of channel 0 of the first pixel */
} pixel_tile;

/* Whether kl_s16_tile does the work, and so decides the order of a patch. */
KL_INLINE bool is_tiled(const kl_weighted_layer *layer) {
    return layer->format <= KL_WEIGHTS_INT8;
}

KL_INLINE uint32_t unpacked_bytes(const kl_weighted_layer *layer) {
    return layer->format == KL_WEIGHTS_INT4 ? KL_UNPACKED_WEIGHT_BYTES : 0;
}

/* Returns the total. The stored values may lie at the end of the patch itself. */
KL_INLINE int64_t widen(int16_t *patch, const void *stored, uint32_t count, uint32_t type, int32_t zero_point,
                        uint32_t swaps) {
    int64_t total = 0;
    uint32_t at = 0;
    for (; at + 4 <= count; at += 4) {
        const int32_t a = kl_general_input(stored, at, type) - zero_point;
        const int32_t b = kl_general_input(stored, at + 1, type) - zero_point;
        const int32_t c = kl_general_input(stored, at + 2, type) - zero_point;
        const int32_t d = kl_general_input(stored, at + 3, type) - zero_point;
        patch[at] = (int16_t)a;
        patch[at + 1] = (int16_t)(swaps ? c : b);
        patch[at + 2] = (int16_t)(swaps ? b : c);
        patch[at + 3] = (int16_t)d;
        total += a + b + c + d;
    }
    for (; at < count; at++) total += patch[at] = (int16_t)(kl_general_input(stored, at, type) - zero_point);
    return total;
}

static KL_NOINLINE int64_t load_patch(const kl_general_layer *step, const kl_patch_source *source, uint32_t pixel,
                                      int16_t *patch, uint32_t count) {
    const void *stored = kl_patch_of(source, pixel, (uint8_t *)patch + (2 - kl_general_input_bytes(step)) * count);
    const uint32_t swaps = is_tiled(&step->layer);
    switch (step->input_type) {
    case KL_TYPE_INT16:
        return widen(patch, stored, count, KL_TYPE_INT16, 0, swaps);
    case KL_TYPE_UINT8:
        return widen(patch, stored, count, KL_TYPE_UINT8, step->input_zero_point, swaps);
    default:
        return widen(patch, stored, count, KL_TYPE_INT8, step->input_zero_point, swaps);
    }
}

static KL_NOINLINE const int8_t *unpack_nibbles(int8_t *values, const void *weights, uint32_t first, uint32_t count) {
    int8_t *to = values;
    if (first % 2) *to++ = (int8_t)kl_integer_weight(weights, first, KL_WEIGHTS_INT4);
    for (const uint8_t *pair = (const uint8_t *)weights + (first + 1) / 2; values + count - to >= 2; pair++) {
        const uint8_t both = *pair;
        *to++ = (int8_t)((int8_t)(both << 4) >> 4);
        *to++ = (int8_t)((int8_t)both >> 4);
    }
    if (to != values + count) *to = (int8_t)kl_integer_weight(weights, first + count - 1, KL_WEIGHTS_INT4);
    return values;
}

/* Adds to sums[CHANNELS * pixel + lane], for the two filters that start at these indices. */
KL_INLINE void accumulate_tiled(const kl_model *model, const kl_weighted_layer *layer, const pixel_tile *tile,
                                uint32_t first, uint32_t second, int64_t *sums) {
    const int8_t *weights = kl_operand_at(model, layer->weights);
    for (uint32_t done = 0; done < tile->products; done += KL_S16_TILE_DEPTH) {
        const uint32_t depth = tile->products - done < KL_S16_TILE_DEPTH ? tile->products - done : KL_S16_TILE_DEPTH;
        const int8_t *filters[CHANNELS];
        if (layer->format == KL_WEIGHTS_INT4) {
            int8_t *unpacked = kl_arena_at(model, layer->scratch);
            filters[0] = unpack_nibbles(unpacked, weights, first + done, depth);
            filters[1] = unpack_nibbles(unpacked + KL_S16_TILE_DEPTH, weights, second + done, depth);
        } else {
            filters[0] = weights + first + done;
            filters[1] = weights + second + done;
        }
        int32_t parts[PIXELS * CHANNELS];
        if (tile->pixels == PIXELS) {
            const int16_t *const patches[PIXELS] = {tile->patches[0] + done, tile->patches[1] + done};
            kl_s16_tile(parts, patches, filters, depth);
            sums[2] += parts[2];
            sums[3] += parts[3];
        } else {
            kl_s16_tile_row(parts, tile->patches[0] + done, filters, depth);
        }
        sums[0] += parts[0];
        sums[1] += parts[1];
    }
}

/* The same for one patch, and weights that do not fit an int8. */
KL_INLINE void accumulate_plainly(const int16_t *patch, uint32_t count, const void *weights, uint32_t format,
                                  uint32_t first, uint32_t second, int64_t *sums) {
    int64_t a = 0, b = 0;
    for (uint32_t at = 0; at < count; at++) {
        a += (int64_t)patch[at] * kl_integer_weight(weights, first + at, format);
        b += (int64_t)patch[at] * kl_integer_weight(weights, second + at, format);
    }
    sums[0] = a;
    sums[1] = b;
}

static KL_NOINLINE void accumulate_untiled(const kl_model *model, const kl_weighted_layer *layer,
                                           const pixel_tile *tile, uint32_t first, uint32_t second, int64_t *sums) {
    const void *weights = kl_operand_at(model, layer->weights);
    for (uint32_t pixel = 0; pixel < tile->pixels; pixel++, sums += CHANNELS) {
        if (layer->format == KL_WEIGHTS_INT16) {
            accumulate_plainly(tile->patches[pixel], tile->products, weights, KL_WEIGHTS_INT16, first, second, sums);
        } else {
            accumulate_plainly(tile->patches[pixel], tile->products, weights, KL_WEIGHTS_UINT8, first, second, sums);
        }
    }
}

static KL_NOINLINE void convolve(const kl_model *model, const kl_general_layer *step, const pixel_tile *tile,
                                 uint32_t group) {
    const kl_weighted_layer *layer = &step->layer;
    const uint32_t stride = layer->groups * layer->channels, end = (group + 1) * layer->channels;
    for (uint32_t channel = group * layer->channels; channel < end; channel += CHANNELS) {
        const uint32_t count = end - channel < CHANNELS ? 1 : CHANNELS; /* a spare lane repeats the last filter */
        const uint32_t first = tile->first_weight + channel * tile->products;
        const uint32_t second = first + (count - 1) * tile->products;
        int64_t sums[PIXELS * CHANNELS];
        sums[0] = sums[1] = sums[2] = sums[3] = 0;
        if (is_tiled(layer)) {
            accumulate_tiled(model, layer, tile, first, second, sums);
        } else {
            accumulate_untiled(model, layer, tile, first, second, sums);
        }
        for (uint32_t lane = 0; lane < count; lane++) {
            const kl_general_scale *scale = kl_general_scale_of(model, layer, channel + lane);
            const int64_t bias = kl_general_bias(model, layer, channel + lane);
            for (uint32_t pixel = 0; pixel < tile->pixels; pixel++) {
                int64_t sum = sums[CHANNELS * pixel + lane];
                if (scale->zero_point) sum -= tile->totals[pixel] * scale->zero_point;
                kl_general_store(model, step, scale, bias, sum, tile->output + pixel * stride + channel + lane);
            }
        }
    }
}

KL_SHARED kl_status kl_general_convolution_run(kl_model *model, const void *record) {
    const kl_general_convolution_record *step = record;
    const kl_weighted_layer *layer = &step->layer;
    const kl_window *window = &layer->window;
    const uint32_t pixels = window->rows.output * window->columns.output, channels = layer->groups * layer->channels;
    const uint32_t tap_bytes = layer->depth * kl_general_input_bytes(step), pixel_bytes = layer->groups * tap_bytes;
    const uint8_t *image = kl_operand_at(model, layer->input);
    kl_patch_source source = {window, image, pixel_bytes, tap_bytes, (uint8_t)step->input_zero_point};
    pixel_tile tile;
    tile.products = (uint32_t)window->rows.taps * window->columns.taps * layer->depth;
    tile.patches[0] = kl_arena_at(model, layer->scratch + unpacked_bytes(layer));
    tile.patches[1] = tile.patches[0] + tile.products + tile.products % 2;
    tile.output = 0;
    for (uint32_t batch = 0; batch < window->batches; batch++) {
        tile.first_weight = layer->filter_batches ? batch * channels * tile.products : 0;
        for (uint32_t first = 0; first < pixels; first += tile.pixels, tile.output += tile.pixels * channels) {
            tile.pixels = pixels - first < PIXELS ? 1 : PIXELS;
            for (uint32_t group = 0; group < layer->groups; group++) {
                source.image = image + group * tap_bytes;
                for (uint32_t pixel = 0; pixel < tile.pixels; pixel++) {
                    tile.totals[pixel] = load_patch(step, &source, first + pixel, tile.patches[pixel], tile.products);
                }
                convolve(model, step, &tile, group);
            }
        }
        image += window->rows.input * window->columns.input * pixel_bytes;
    }
    return KL_OK;
}

KL_SHARED bool kl_general_convolution_check(const kl_model *model, const void *record) {
    const kl_weighted_layer *layer = record;
    const uint32_t patches = layer->window.rows.output > 1 || layer->window.columns.output > 1 ? PIXELS : 1;
    const uint32_t patch_words = kl_plus(kl_weighted_products(layer), 1) / 2;
    return kl_general_layer_is_sound(model, record, kl_plus(unpacked_bytes(layer), kl_times(patch_words, 4 * patches)));
}

/* Kernel: from an SSD's scores and box encodings to its detections.
 *
 * Each anchor waits in a heap with its best class. A box is decoded only when its turn comes, and the step ends as soon
 * as it has enough detections. If classes are kept apart, an anchor then waits again with its next class. That gives
 * what suppressing each class by itself and merging the results would, without sorting any of them. */
#include "kl_candidates.h"
#include "kl_exponential.h"

KL_DECLARE_KERNEL(detect);

typedef struct {
    int32_t key;
    uint32_t label;
} scored_class;

KL_INLINE int32_t key_at(uint32_t type, const void *row, uint32_t column) {
    if (type == KL_TYPE_FLOAT32) return kl_key_of_float(((const kl_any_f32 *)row)[column]);
    if (type == KL_TYPE_INT16) return ((const kl_any_s16 *)row)[column];
    return type == KL_TYPE_INT8 ? ((const int8_t *)row)[column] : ((const uint8_t *)row)[column];
}

static float real_at(const kl_anchor_rows *rows, const void *row, uint32_t column) {
    if (rows->type == KL_TYPE_FLOAT32) return ((const kl_any_f32 *)row)[column];
    return kl_rounded((float)(key_at(rows->type, row, column) - rows->zero_point) * rows->scale);
}

/* The last `columns` values of an anchor's row. */
KL_INLINE const void *row_end(const kl_model *model, const kl_anchor_rows *rows, uint32_t anchor, uint32_t columns) {
    const uint8_t *values = kl_operand_at(model, rows->values);
    return values + ((anchor + 1) * rows->columns - columns) * kl_type_bytes(rows->type);
}

KL_INLINE scored_class best_of_type(uint32_t type, const void *scores, uint32_t classes) {
    scored_class best = {KL_NO_KEY, 0};
    for (uint32_t label = 0; label < classes; label++) {
        const int32_t key = key_at(type, scores, label);
        if (key > best.key) best = (scored_class){key, label};
    }
    return best;
}

/* Every score passes through here, so each type has a loop of its own. */
static scored_class best_class(uint32_t type, const void *scores, uint32_t classes) {
    if (type == KL_TYPE_INT8) return best_of_type(KL_TYPE_INT8, scores, classes);
    if (type == KL_TYPE_UINT8) return best_of_type(KL_TYPE_UINT8, scores, classes);
    if (type == KL_TYPE_INT16) return best_of_type(KL_TYPE_INT16, scores, classes);
    return best_of_type(KL_TYPE_FLOAT32, scores, classes);
}

/* The class that ranks just after `last`. Its key is KL_NO_KEY if there is none. */
static scored_class next_class(uint32_t type, const void *scores, uint32_t classes, scored_class last) {
    scored_class best = {KL_NO_KEY, 0};
    for (uint32_t label = 0; label < classes; label++) {
        const int32_t key = key_at(type, scores, label);
        if (key > best.key && (key < last.key || (key == last.key && label > last.label))) {
            best = (scored_class){key, label};
        }
    }
    return best;
}

/* Of equal scores, the lower class comes first if classes are kept apart, and otherwise the lower anchor. */
KL_INLINE kl_candidate candidate_of(bool by_class, uint32_t anchor, scored_class scored) {
    return by_class ? kl_make_candidate(scored.key, scored.label, anchor)
                    : kl_make_candidate(scored.key, anchor, scored.label);
}

static uint32_t gather_candidates(const kl_model *model, const kl_detect_record *params, kl_candidate *heap) {
    const uint32_t type = params->scores.type, row_bytes = params->scores.columns * kl_type_bytes(type);
    const uint8_t *first = row_end(model, &params->scores, 0, params->classes);
    uint32_t count = 0;
    for (uint32_t anchor = 0; anchor < params->anchor_count; anchor++) {
        const scored_class best = best_class(type, first + anchor * row_bytes, params->classes);
        if (best.key >= params->least_key) heap[count++] = candidate_of(params->most_of_a_class, anchor, best);
    }
    kl_make_heap(heap, count);
    return count;
}

static void decode(const kl_model *model, const kl_detect_record *params, uint32_t anchor, float *box) {
    const void *encoding = row_end(model, &params->encodings, anchor, params->encodings.columns);
    const void *prior = row_end(model, &params->anchors, anchor, KL_BOX_VALUES);
    for (uint32_t axis = 0; axis < 2; axis++) {
        const float size = real_at(&params->anchors, prior, axis + 2);
        const float shift = real_at(&params->encodings, encoding, axis) / params->divisors[axis];
        const float stretch = real_at(&params->encodings, encoding, axis + 2) / params->divisors[axis + 2];
        const float center = kl_rounded(shift * size) + real_at(&params->anchors, prior, axis);
        const float half = kl_rounded(0.5f * kl_exp(stretch) * size);
        box[axis] = center - half;
        box[axis + 2] = center + half;
    }
}

static bool is_suppressed(const kl_model *model, const kl_detect_record *params, uint32_t found, const float *box,
                          uint32_t label) {
    const float *boxes = kl_arena_at(model, params->found_boxes), *classes = kl_arena_at(model, params->found_classes);
    const uint32_t label_bits = kl_float_bits((float)label);
    uint32_t rivals = 0;
    for (uint32_t row = 0; row < found * params->rows_each; row += params->rows_each) {
        if (params->most_of_a_class) {
            if (kl_float_bits(classes[row]) != label_bits) continue;
            if (++rivals == params->most_of_a_class) return true;
        }
        if (kl_overlap(boxes + row * KL_BOX_VALUES, box) > params->most_overlap) return true;
    }
    return false;
}

static void write_detection(const kl_model *model, const kl_detect_record *params, uint32_t detection, const float *box,
                            const void *scores, scored_class scored) {
    float *boxes = kl_arena_at(model, params->found_boxes), *classes = kl_arena_at(model, params->found_classes);
    float *found_scores = kl_arena_at(model, params->found_scores);
    for (uint32_t row = detection * params->rows_each, left = params->rows_each; scored.key != KL_NO_KEY; row++) {
        kl_memcpy(boxes + row * KL_BOX_VALUES, box, KL_BOX_VALUES * sizeof(float));
        classes[row] = (float)scored.label;
        found_scores[row] = real_at(&params->scores, scores, scored.label);
        if (!--left) break;
        scored = next_class(params->scores.type, scores, params->classes, scored);
    }
}

KL_SHARED kl_status kl_detect_run(kl_model *model, const void *record) {
    const kl_detect_record *params = record;
    const bool by_class = params->most_of_a_class;
    kl_candidate *heap = kl_arena_at(model, params->scratch);
    uint32_t waiting = gather_candidates(model, params, heap), found = 0;
    kl_memset(kl_arena_at(model, params->found_boxes), 0, params->rows * KL_BOX_VALUES * sizeof(float));
    kl_memset(kl_arena_at(model, params->found_classes), 0, params->rows * sizeof(float));
    kl_memset(kl_arena_at(model, params->found_scores), 0, params->rows * sizeof(float));
    while (waiting && found < params->most_detections) {
        const uint32_t first = kl_first_tie(*heap), second = kl_second_tie(*heap), anchor = by_class ? second : first;
        const void *scores = row_end(model, &params->scores, anchor, params->classes);
        const scored_class scored = {heap->key, by_class ? first : second};
        scored_class next = {KL_NO_KEY, 0};
        float box[KL_BOX_VALUES];
        decode(model, params, anchor, box);
        if (!is_suppressed(model, params, found, box, scored.label)) {
            write_detection(model, params, found++, box, scores, scored);
        }
        if (by_class) next = next_class(params->scores.type, scores, params->classes, scored);
        waiting = kl_replace_best(heap, waiting, candidate_of(by_class, anchor, next), params->least_key);
    }
    *(float *)kl_arena_at(model, params->found_count) = (float)found;
    return KL_OK;
}

static KL_COLD bool are_rows_sound(const kl_model *model, const kl_detect_record *params, const kl_anchor_rows *rows,
                                   uint32_t least_columns) {
    const uint32_t type = rows->type, width = kl_type_bytes(type);
    const uint32_t bytes = kl_times(kl_times(params->anchor_count, rows->columns), width);
    return (type == KL_TYPE_FLOAT32 || type == KL_TYPE_INT8 || type == KL_TYPE_UINT8 || type == KL_TYPE_INT16) &&
           rows->columns >= least_columns && kl_readable(model, rows->values, bytes, width) &&
           kl_disjoint(rows->values, bytes, params->scratch, params->anchor_count * (uint32_t)sizeof(kl_candidate));
}

KL_SHARED bool kl_detect_check(const kl_model *model, const void *record) {
    const kl_detect_record *params = record;
    const uint32_t rows = params->rows, heap_bytes = params->anchor_count * (uint32_t)sizeof(kl_candidate);
    const kl_ref heap = params->scratch;
    return params->anchor_count && params->classes && params->rows_each && params->least_key != KL_NO_KEY &&
           kl_times(params->most_detections, params->rows_each) <= rows &&
           kl_is_output_beside_heap(model, params->found_boxes, kl_times(rows, KL_BOX_VALUES), heap, heap_bytes) &&
           kl_is_output_beside_heap(model, params->found_classes, rows, heap, heap_bytes) &&
           kl_is_output_beside_heap(model, params->found_scores, rows, heap, heap_bytes) &&
           kl_is_output_beside_heap(model, params->found_count, 1, heap, heap_bytes) &&
           are_rows_sound(model, params, &params->encodings, KL_BOX_VALUES) &&
           are_rows_sound(model, params, &params->scores, params->classes) &&
           are_rows_sound(model, params, &params->anchors, KL_BOX_VALUES);
}

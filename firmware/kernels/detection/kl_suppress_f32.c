/* Kernel: non-maximum suppression of float boxes, hard or soft.
 *
 * A candidate's ties are its index, and how many of the chosen boxes it has been compared with. So no pair is compared
 * twice. One whose score falls waits again, and is chosen when it is the best with nothing left to compare. */
#include "kl_candidates.h"
#include "kl_exponential.h"

KL_DECLARE_KERNEL(suppress_f32);

KL_INLINE float float_at(const kl_model *model, kl_ref ref) {
    return *(const float *)kl_operand_at(model, ref);
}

static void load_box(const float *boxes, uint32_t index, float *box) {
    const float *corners = boxes + index * KL_BOX_VALUES;
    for (uint32_t axis = 0; axis < 2; axis++) {
        const bool is_flipped = corners[axis] > corners[axis + 2];
        box[axis] = corners[is_flipped ? axis + 2 : axis];
        box[axis + 2] = corners[is_flipped ? axis : axis + 2];
    }
}

/* The candidate's key once the boxes that were chosen since its last turn have had their effect. */
static int32_t key_after(const kl_model *model, const kl_suppress_f32_record *params, kl_candidate candidate,
                         uint32_t found) {
    const float *boxes = kl_operand_at(model, params->boxes);
    const uint32_t *chosen = kl_arena_at(model, params->found_indices);
    const float threshold = float_at(model, params->overlap_threshold), sigma = float_at(model, params->sigma);
    const bool is_soft = sigma > 0;
    const float steepness = is_soft ? -0.5f / sigma : 0;
    float box[KL_BOX_VALUES], rival[KL_BOX_VALUES], score = kl_float_of_key(candidate.key);
    load_box(boxes, kl_first_tie(candidate), box);
    for (uint32_t at = found; at-- > kl_second_tie(candidate);) {
        load_box(boxes, chosen[at], rival);
        const float overlap = kl_overlap(rival, box);
        if (overlap >= threshold) return KL_NO_KEY;
        if (is_soft && overlap > 0) score *= kl_exp(steepness * overlap * overlap);
    }
    return kl_key_of_float(score);
}

KL_SHARED kl_status kl_suppress_f32_run(kl_model *model, const void *record) {
    const kl_suppress_f32_record *params = record;
    const float *scores = kl_operand_at(model, params->scores);
    const int32_t threshold_key = kl_key_of_float(float_at(model, params->score_threshold));
    const int32_t least_key = threshold_key == KL_NO_KEY ? INT32_MAX : threshold_key + 1;
    uint32_t *chosen = kl_arena_at(model, params->found_indices), waiting = 0, found = 0;
    float *found_scores = kl_arena_at(model, params->found_scores);
    kl_candidate *heap = kl_arena_at(model, params->scratch);
    for (uint32_t index = 0; index < params->count; index++) {
        const int32_t key = kl_key_of_float(scores[index]);
        if (key >= least_key) heap[waiting++] = kl_make_candidate(key, index, 0);
    }
    kl_make_heap(heap, waiting);
    kl_memset(chosen, 0, params->most * sizeof *chosen);
    kl_memset(found_scores, 0, params->most * sizeof *found_scores);
    while (waiting && found < params->most) {
        kl_candidate next = kl_make_candidate(key_after(model, params, *heap, found), kl_first_tie(*heap), found);
        if (next.key == heap->key) {
            found_scores[found] = kl_float_of_key(next.key);
            chosen[found++] = kl_first_tie(next);
            next.key = KL_NO_KEY;
        }
        waiting = kl_replace_best(heap, waiting, next, least_key);
    }
    *(uint32_t *)kl_arena_at(model, params->found_count) = found;
    return KL_OK;
}

static KL_COLD bool has_floats(const kl_model *model, kl_ref ref, uint32_t count) {
    return kl_readable(model, ref, count * (uint32_t)sizeof(float), sizeof(float));
}

KL_SHARED bool kl_suppress_f32_check(const kl_model *model, const void *record) {
    const kl_suppress_f32_record *params = record;
    const uint32_t count = params->count, heap_bytes = count * (uint32_t)sizeof(kl_candidate);
    const uint32_t found_bytes = params->most * (uint32_t)sizeof(uint32_t);
    return count <= UINT16_MAX && has_floats(model, params->boxes, count * KL_BOX_VALUES) &&
           has_floats(model, params->scores, count) && has_floats(model, params->overlap_threshold, 1) &&
           has_floats(model, params->score_threshold, 1) && has_floats(model, params->sigma, 1) &&
           kl_is_output_beside_heap(model, params->found_indices, params->most, params->scratch, heap_bytes) &&
           kl_is_output_beside_heap(model, params->found_scores, params->most, params->scratch, heap_bytes) &&
           kl_is_output_beside_heap(model, params->found_count, 1, params->scratch, heap_bytes) &&
           kl_disjoint(params->found_indices, found_bytes, params->found_scores, found_bytes);
}

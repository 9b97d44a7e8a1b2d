/* Shared code: the heap of candidate boxes, and the overlap of two boxes. */
#include "kl_candidates.h"

KL_INLINE bool is_better(kl_candidate a, kl_candidate b) {
    return a.key > b.key || (a.key == b.key && a.ties < b.ties);
}

static void sink(kl_candidate *heap, uint32_t count, uint32_t at, kl_candidate sinking) {
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && is_better(heap[child + 1], heap[child])) child++;
        if (!is_better(heap[child], sinking)) break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

KL_SHARED void kl_make_heap(kl_candidate *heap, uint32_t count) {
    for (uint32_t at = count / 2; at--;) sink(heap, count, at, heap[at]);
}

KL_SHARED uint32_t kl_replace_best(kl_candidate *heap, uint32_t count, kl_candidate successor, int32_t least_key) {
    if (successor.key < least_key) successor = heap[--count];
    sink(heap, count, 0, successor);
    return count;
}

KL_INLINE float shared_length(const float *first, const float *second, uint32_t axis) {
    const float start = first[axis] > second[axis] ? first[axis] : second[axis];
    return (first[axis + 2] < second[axis + 2] ? first[axis + 2] : second[axis + 2]) - start;
}

KL_INLINE float area(const float *box) {
    return kl_rounded((box[2] - box[0]) * (box[3] - box[1]));
}

/* Most pairs lie apart, so that is tested first. Each test fails for NaN. */
KL_SHARED float kl_overlap(const float *first, const float *second) {
    const float height = shared_length(first, second, 0);
    if (!(height > 0)) return 0;
    const float width = shared_length(first, second, 1);
    if (!(width > 0)) return 0;
    const float first_area = area(first), second_area = area(second), shared = kl_rounded(height * width);
    return first_area > 0 && second_area > 0 ? shared / (first_area + second_area - shared) : 0;
}

KL_SHARED KL_COLD bool kl_is_output_beside_heap(const kl_model *model, kl_ref output, uint32_t words, kl_ref heap,
                                                uint32_t heap_bytes) {
    const uint32_t bytes = kl_times(words, sizeof(uint32_t));
    return kl_in_arena(model, heap, heap_bytes, sizeof(uint32_t)) &&
           kl_in_arena(model, output, bytes, sizeof(uint32_t)) && kl_disjoint(output, bytes, heap, heap_bytes);
}

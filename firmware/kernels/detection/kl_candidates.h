/* Shared code: boxes that wait to be chosen. They form a heap with the best first, so that only those which are
 * looked at are ever put in order. */
#ifndef KL_CANDIDATES_H
#define KL_CANDIDATES_H

#include "kl_bounds.h"
#include "kl_element.h"
#include "kl_records_detection.h"

/* Below the key of every number. */
#define KL_NO_KEY INT32_MIN

/* Keys are compared without float arithmetic. The two zeros have one key, and NaN has KL_NO_KEY. */
KL_INLINE int32_t kl_key_of_float(float score) {
    const uint32_t bits = kl_float_bits(score);
    const int32_t magnitude = (int32_t)(bits & INT32_MAX);
    return magnitude > 0x7F800000 ? KL_NO_KEY : bits >> 31 ? -magnitude : magnitude;
}

KL_INLINE float kl_float_of_key(int32_t key) {
    return kl_float_from_bits(key < 0 ? 0x80000000u - (uint32_t)key : (uint32_t)key);
}

KL_INLINE kl_candidate kl_make_candidate(int32_t key, uint32_t first_tie, uint32_t second_tie) {
    return (kl_candidate){key, first_tie << 16 | second_tie};
}

KL_INLINE uint32_t kl_first_tie(kl_candidate candidate) {
    return candidate.ties >> 16;
}

KL_INLINE uint32_t kl_second_tie(kl_candidate candidate) {
    return candidate.ties & UINT16_MAX;
}

void kl_make_heap(kl_candidate *heap, uint32_t count);

/* Puts `successor` in the place of the best, or drops that if the successor's key is below `least_key`. Returns the
 * new count. */
uint32_t kl_replace_best(kl_candidate *heap, uint32_t count, kl_candidate successor, int32_t least_key);

/* The intersection of two boxes over their union. It is 0 if either has no area. */
float kl_overlap(const float *first, const float *second);

/* The check of an output of `words` words. A heap holds indices, so no other write may reach it. */
bool kl_is_output_beside_heap(const kl_model *model, kl_ref output, uint32_t words, kl_ref heap, uint32_t heap_bytes);

#endif

/* Kernel: divides float32 rows by their norm, after subtracting their mean if the record asks for that. */
#include "kl_compensated.h"
#include "kl_rows.h"
#include "kl_sqrt_f32.h"

KL_DECLARE_KERNEL(normalize_f32);

/* Takes every `lanes`-th of the elements before `end`. */
static void normalize_lane(const kl_normalize_f32_record *params, const float *input, float *output, uint32_t end) {
    const uint32_t lanes = params->lanes;
    /* The mean is kept as a distance from the first element, so that a large offset costs no precision. */
    float origin = 0, mean = 0;
    if (params->is_centered) {
        kl_careful_sum total = {0, 0};
        origin = input[0];
        for (uint32_t at = 0; at < end; at += lanes) kl_add_carefully(&total, input[at] - origin);
        mean = kl_rounded(total.sum * params->weight);
    }
    kl_careful_sum squares = {0, 0};
    for (uint32_t at = 0; at < end; at += lanes) {
        const float deviation = input[at] - origin - mean;
        kl_add_carefully(&squares, kl_rounded(deviation * deviation));
    }
    const float norm = kl_sqrt_f32(kl_rounded(squares.sum * params->weight) + params->epsilon);
    const float inverse = 1 / (norm < params->least ? params->least : norm);
    for (uint32_t at = 0; at < end; at += lanes) output[at] = (input[at] - origin - mean) * inverse;
}

KL_SHARED kl_status kl_normalize_f32_run(kl_model *model, const void *record) {
    const kl_normalize_f32_record *params = record;
    const float *input = kl_operand_at(model, params->rows.input);
    float *output = kl_arena_at(model, params->rows.output);
    const uint32_t depth = params->rows.depth;
    for (uint32_t left = params->rows.count; left; left--, input += depth, output += depth) {
        for (uint32_t lane = 0; lane < params->lanes; lane++)
            normalize_lane(params, input + lane, output + lane, depth - lane);
    }
    return KL_OK;
}

KL_SHARED bool kl_normalize_f32_check(const kl_model *model, const void *record) {
    const kl_normalize_f32_record *params = record;
    return params->lanes <= params->rows.depth && kl_rows_are_sound(model, &params->rows, sizeof(float), sizeof(float));
}

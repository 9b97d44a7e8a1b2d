/* Kernel: dense layer with float32 activations and 8-bit weights, row by row. */
#include "kl_dense_float.h"
#include "kl_gemv_hybrid.h"

KL_DECLARE_KERNEL(dense_hybrid);

KL_SHARED kl_status kl_dense_hybrid_run(kl_model *model, const void *record) {
    const kl_dense_hybrid_record *params = record;
    const kl_dense_f32_record *row = &params->row;
    const kl_hybrid_matrix matrix = {kl_constant_at(model, row->weights), row->depth, row->channels};
    const float *input = kl_operand_at(model, row->input);
    float *output = kl_arena_at(model, row->output);
    for (uint32_t rows = params->rows; rows; rows--, input += row->depth, output += row->channels) {
        const float *scale = kl_constant_at(model, params->scales), *end = output + row->channels;
        kl_gemv_hybrid(output, input, &matrix);
        if (row->has_bias) {
            const float *bias = kl_operand_at(model, row->bias);
            for (float *sum = output; sum != end; sum++, scale += params->scale_stride)
                *sum = kl_rounded(*sum * *scale) + *bias++;
        } else {
            for (float *sum = output; sum != end; sum++, scale += params->scale_stride) *sum *= *scale;
        }
        kl_fused_clamp_f32(output, row->channels, &row->low, &row->high);
    }
    return KL_OK;
}

KL_SHARED bool kl_dense_hybrid_check(const kl_model *model, const void *record) {
    const kl_dense_hybrid_record *params = record;
    return kl_dense_float_is_sound(model, &params->row, params->rows, 1) && params->scale_stride <= 1 &&
           kl_in_payload(model, params->scales, (params->scale_stride ? params->row.channels : 1) * sizeof(float), 4);
}

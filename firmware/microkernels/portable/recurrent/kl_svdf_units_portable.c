/* Microkernels: the portable twins of kl_svdf_units.h. */
#include "kl_requantize.h"
#include "kl_svdf_units.h"

typedef int16_t KL_MAY_ALIAS any_int16;

KL_INLINE int8_t output_of(int32_t sum, const kl_svdf_record *svdf) {
    return (int8_t)kl_clamp(kl_requantize(sum, svdf->multiplier, svdf->shift, svdf->output_offset), INT8_MIN, INT8_MAX);
}

/* Each word of the state moves up by one value, and is then multiplied. */
KL_SHARED void kl_svdf_s8_units_portable(const void *features, const void *filters, const kl_svdf_record *svdf,
                                         void *memory, int8_t *output) {
    const uint8_t *feature = features;
    const int8_t *weights = filters;
    kl_word *state = memory;
    for (uint32_t unit = 0; unit < svdf->units; unit++) {
        uint32_t sum = *(const kl_word *)(const void *)weights;
        weights += sizeof sum;
        for (uint32_t left = svdf->rank; left; left--) {
            uint32_t newest = (uint8_t)(*feature++ + (uint32_t)svdf->state_zero_point);
            for (const kl_word *const end = state + svdf->words; state != end; state++, weights += 4) {
                const int8_t *values = (const int8_t *)state;
                const uint32_t old = *state;
                *state = old << 8 | newest;
                newest = old >> 24;
                sum += (uint32_t)(values[0] * weights[0] + values[1] * weights[1] + values[2] * weights[2] +
                                  values[3] * weights[3]);
            }
        }
        output[unit] = output_of((int32_t)sum, svdf);
    }
}

KL_SHARED void kl_svdf_s16_units_portable(const void *features, const void *filters, const kl_svdf_record *svdf,
                                          void *memory, int8_t *output) {
    const any_int16 *feature = features, *weights = filters;
    any_int16 *state = memory;
    for (uint32_t unit = 0; unit < svdf->units; unit++) {
        int64_t sum = (int32_t)(*(const kl_word *)(const void *)weights);
        weights += 2;
        for (uint32_t left = svdf->rank; left; left--) {
            int16_t newest = *feature++;
            for (const any_int16 *const end = state + 2 * svdf->words; state != end; state += 2, weights += 2) {
                const int16_t second = state[0], third = state[1];
                sum += newest * weights[0];
                sum += second * weights[1];
                state[0] = newest, state[1] = second, newest = third;
            }
        }
        output[unit] = output_of(kl_saturate_s32(sum), svdf);
    }
}

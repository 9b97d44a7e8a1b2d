/* Shared code: Fourier transforms of any length, for the element type of one kl_parts_TYPE.h. Include that first. */
#ifndef KL_FFT_DRIVER_H
#define KL_FFT_DRIVER_H

#include "kl_butterflies.h"
#include "kl_fft_plan.h"

typedef struct {
    kl_point *data, *end;
    size_t span;
    const kl_point *roots, *twiddles;
    bool is_inverse;
} kl_fft_stage;

/* Runs butterfly k of each group, for one k after the other, so that the twiddles are read from the flash only once.
 * `butterfly` is a call that takes `at`, `span` and `twiddles`. It stands twice, because k = 0 needs no products. */
#define KL_STAGE_OF_RADIX(radix, butterfly)                                                                            \
    static KL_NOINLINE void kl_stage_##radix(const kl_fft_stage *stage) {                                              \
        const kl_fft_stage own = *stage;                                                                               \
        const size_t span = own.span;                                                                                  \
        for (kl_point *at = own.data; at != own.end; at += radix * span) {                                             \
            const kl_point *const twiddles = NULL;                                                                     \
            butterfly;                                                                                                 \
        }                                                                                                              \
        const kl_point *twiddles = own.twiddles;                                                                       \
        for (size_t k = 1; k < span; k++, twiddles += radix - 1) {                                                     \
            for (kl_point *group = own.data; group != own.end; group += radix * span) {                                \
                kl_point *const at = group + k;                                                                        \
                butterfly;                                                                                             \
            }                                                                                                          \
        }                                                                                                              \
    }
KL_STAGE_OF_RADIX(2, kl_butterfly_2(at, span, twiddles))
KL_STAGE_OF_RADIX(3, kl_butterfly_3(at, span, twiddles, own.roots))
KL_STAGE_OF_RADIX(4, kl_butterfly_4(at, span, twiddles, own.is_inverse))
KL_STAGE_OF_RADIX(5, kl_butterfly_5(at, span, twiddles, own.roots))

/* Transforms points that are in the order of the first stage. Returns the factors that follow those of the stages. */
static const kl_point *kl_run_stages(const kl_model *model, const kl_fft_record *fft, kl_point *data, bool is_inverse) {
    static void (*const stages[])(const kl_fft_stage *) = {kl_stage_5, kl_stage_3, kl_stage_2, kl_stage_4};
    const kl_point *roots = kl_constant_at(model, fft->factors);
    kl_fft_stage stage = {data, data + fft->points, 1, roots, roots + KL_FFT_ROOTS, is_inverse};
    for (uint32_t index = 0; index < sizeof fft->stages; index++) {
        for (uint32_t left = fft->stages[index]; left; left--) {
            stages[index](&stage);
            stage.twiddles += (stage.span - 1) * (kl_fft_radix(index) - 1);
            stage.span *= kl_fft_radix(index);
        }
    }
    return stage.twiddles;
}

static void kl_forward_fft(const kl_model *model, const kl_fft_record *fft, bool is_real) {
    const kl_part *input = kl_operand_at(model, fft->input);
    kl_point *output = kl_arena_at(model, fft->output);
    for (uint32_t rows = fft->rows; rows; rows--, output += fft->points + is_real) {
        const kl_halfword *order = kl_constant_at(model, fft->order), *const last = order + fft->points;
        for (const kl_halfword *stop = order + fft->values / 2; order != stop; input += 2) {
            kl_store_point(output + *order++, kl_point_of(input[0], input[1]));
        }
        if (fft->values % 2) kl_store_point(output + *order++, kl_point_of(*input++, 0));
        while (order != last) kl_store_point(output + *order++, kl_point_of(0, 0));
        const kl_point *twiddles = kl_run_stages(model, fft, output, false);
        if (is_real) kl_split_bins(output, fft->points, twiddles);
    }
}

static void kl_inverse_real_fft(const kl_model *model, const kl_fft_record *fft) {
    const uint32_t points = fft->points;
    const kl_point *bins = kl_operand_at(model, fft->input), *factors = kl_constant_at(model, fft->factors);
    const kl_point *twiddles = factors + KL_FFT_ROOTS + kl_fft_stage_twiddles(fft);
    const kl_halfword *order = kl_constant_at(model, fft->order);
    kl_point *output = kl_arena_at(model, fft->output);
    for (uint32_t rows = fft->rows; rows; rows--, bins += points + 1, output += points) {
        const kl_part first = bins[0].real, last = bins[points].real;
        const kl_point ends = kl_point_of(kl_part_sum(first, last), kl_part_difference(first, last));
        kl_store_point(output + order[0], kl_share(ends, 2));
        for (uint32_t low = 1; low <= points / 2; low++) {
            kl_point even, odd;
            kl_unmix(bins + low, bins + points - low, twiddles + low - 1, &even, &odd);
            kl_store_point(output + order[low], kl_sum(even, odd));
            kl_store_point(output + order[points - low], kl_conjugate(kl_difference(even, odd)));
        }
        kl_run_stages(model, fft, output, true);
    }
}

/* Defines the kernels rfft_TYPE and irfft_TYPE. `finish` is a statement that follows an inverse transform. */
#define KL_REAL_TRANSFORMS(type, finish)                                                                               \
    KL_SHARED kl_status kl_rfft_##type##_run(kl_model *model, const void *record) {                                    \
        kl_forward_fft(model, record, true);                                                                           \
        return KL_OK;                                                                                                  \
    }                                                                                                                  \
    KL_SHARED bool kl_rfft_##type##_check(const kl_model *model, const void *record) {                                 \
        return kl_fft_is_sound(model, record, KL_REAL_FFT, sizeof(kl_part));                                           \
    }                                                                                                                  \
    KL_SHARED kl_status kl_irfft_##type##_run(kl_model *model, const void *record) {                                   \
        kl_inverse_real_fft(model, record);                                                                            \
        finish;                                                                                                        \
        return KL_OK;                                                                                                  \
    }                                                                                                                  \
    KL_SHARED bool kl_irfft_##type##_check(const kl_model *model, const void *record) {                                \
        return kl_fft_is_sound(model, record, KL_INVERSE_REAL_FFT, sizeof(kl_part));                                   \
    }

#endif

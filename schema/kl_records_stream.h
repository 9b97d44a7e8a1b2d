/* Kernels that only an audio front end of kernlet's own making uses. */
#ifndef KL_RECORDS_STREAM_H
#define KL_RECORDS_STREAM_H

#include "kl_payload.h"

enum { KL_KERNEL_COUNT_STRIDES = 0x0E00, KL_KERNEL_MEL_BANDS_F32 = 0x0E01 };

/* Counts invocations, and says what is due in this one. */
typedef struct {
    kl_ref count;      /* a uint32_t of state, which a reset clears */
    kl_ref has_frame;  /* one byte: whether the count has reached `first_frame` */
    kl_ref has_result; /* one byte: whether it is `first_result` */
    uint32_t first_frame;
    uint32_t first_result;
    uint32_t second_result; /* here the count goes back to `first_result`, so it never overflows */
} kl_count_strides_record;
KL_ASSERT_SIZE(kl_count_strides_record, 24);

typedef struct {
    uint16_t start;
    uint16_t width;
} kl_mel_band;

/* From complex float32 bins to bands. Each is a weighted sum of the power, or the magnitude, of adjacent bins. */
typedef struct {
    kl_ref input;
    kl_ref levels; /* scratch: a float for each bin */
    kl_ref output;
    kl_ref bands;   /* a kl_mel_band each */
    kl_ref weights; /* floats, band after band */
    uint32_t bin_count;
    uint32_t band_count;
    uint32_t takes_magnitudes;
} kl_mel_bands_f32_record;
KL_ASSERT_SIZE(kl_mel_bands_f32_record, 32);

#endif

/* Kernels for Fourier transforms. A complex number is two elements, the real part first. */
#ifndef KL_RECORDS_FOURIER_H
#define KL_RECORDS_FOURIER_H

#include "kl_records_unary.h"

enum {
    KL_KERNEL_RFFT_S16 = 0x0C00,
    KL_KERNEL_RFFT_S32 = 0x0C01,
    KL_KERNEL_RFFT_F32 = 0x0C02,
    KL_KERNEL_IRFFT_S16 = 0x0C03,
    KL_KERNEL_IRFFT_S32 = 0x0C04,
    KL_KERNEL_IRFFT_F32 = 0x0C05,
    KL_KERNEL_FFT_F32 = 0x0C06,
    KL_KERNEL_RFFT_S16_PACKED = 0x0C07,
    KL_KERNEL_MAGNITUDE_F32 = 0x0C08
};

enum {
    KL_FFT_MOST_POINTS = 0x8000,
    KL_FFT_ROOTS = 3 /* e^(2 pi i x) for x of 1/3, 1/5 and 2/5, or for minus those in a forward transform */
};

/* A complex transform of `points` values, in stages that each join `radix` transforms of `span` values. A real
 * transform takes its samples in pairs, so it has 2 * points samples and points + 1 bins. */
typedef struct {
    kl_ref input;
    kl_ref output;   /* the stages run in place here */
    uint32_t rows;   /* each is transformed by itself */
    uint32_t values; /* elements in a row of the input, which a forward transform pads with zeros */
    uint32_t points;
    kl_ref order;      /* a uint16 for each point: its position before the first stage */
    kl_ref factors;    /* complex: the roots, then for each stage and each k in [1, span) its radix - 1 twiddles, and
                        * then, in a real transform, those of bins 1 to points / 2 */
    uint8_t stages[4]; /* how many have the radix 5, 3, 2 and 4, in which order they run */
} kl_fft_record;
KL_ASSERT_SIZE(kl_fft_record, 32);

typedef kl_fft_record kl_rfft_s16_record;
typedef kl_fft_record kl_rfft_s32_record;
typedef kl_fft_record kl_rfft_f32_record;
typedef kl_fft_record kl_irfft_s16_record;
typedef kl_fft_record kl_irfft_s32_record;
typedef kl_fft_record kl_irfft_f32_record;
typedef kl_fft_record kl_fft_f32_record;

/* kl_rfft_s16_record for a power of two, with a complex number in a word. The first stage, of radix 2 or 4, reads the
 * input where it lies. Every other stage has radix 4. */
typedef struct {
    kl_ref input;
    kl_ref output;
    uint32_t rows;
    uint32_t pairs;  /* of samples in a row of the input */
    uint32_t points; /* at least 4 */
    uint32_t first_radix;
    kl_ref order;   /* a uint16 for each butterfly of the first stage: the position of its first result */
    kl_ref factors; /* as above, without the roots */
    kl_ref zeros;   /* stand in for the padding: as many words as that has, but at most points / first_radix */
} kl_rfft_s16_packed_record;
KL_ASSERT_SIZE(kl_rfft_s16_packed_record, 36);

/* The absolute value of complex numbers. */
typedef struct {
    kl_map map;
} kl_magnitude_f32_record;
KL_ASSERT_SIZE(kl_magnitude_f32_record, 12);

#endif

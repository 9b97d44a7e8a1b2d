/* Kernels for the integer stages of an audio front end, apart from its Fourier transform. */
#ifndef KL_RECORDS_FEATURES_H
#define KL_RECORDS_FEATURES_H

#include "kl_records_unary.h"

enum {
    KL_KERNEL_TAPER_S16 = 0x0C10,
    KL_KERNEL_TAPER_S16_PACKED = 0x0C11,
    KL_KERNEL_AUTO_SCALE_S16 = 0x0C12,
    KL_KERNEL_ENERGY_S16 = 0x0C13,
    KL_KERNEL_FILTER_BANK = 0x0C14,
    KL_KERNEL_SQUARE_ROOT_U64 = 0x0C15,
    KL_KERNEL_SUBTRACT_NOISE = 0x0C16,
    KL_KERNEL_PCAN = 0x0C17,
    KL_KERNEL_LOG_U32 = 0x0C18,
    KL_KERNEL_SCALE_INTEGERS = 0x0C19
};

/* Multiplies rows of int16 by a window of `map.count` weights, shifts right and saturates. */
typedef struct {
    kl_map map;
    uint32_t rows;
    kl_ref weights;
    uint32_t shift;
} kl_taper_s16_record;
KL_ASSERT_SIZE(kl_taper_s16_record, 24);

enum { KL_TAPER_SHIFT = 14 };

/* The same for a shift of KL_TAPER_SHIFT and products that cannot saturate. `map.count` counts pairs. */
typedef struct {
    kl_map map;
    uint32_t rows;
    kl_ref weights;
} kl_taper_s16_packed_record;
KL_ASSERT_SIZE(kl_taper_s16_packed_record, 20);

/* Shifts int16 samples left as far as their peak allows. */
typedef struct {
    kl_map map;
    kl_ref shift;            /* an int32 that gets the shift */
    uint32_t ignores_lowest; /* if not 0, -32768 is left out of the peak, and otherwise it starts the search anew */
} kl_auto_scale_s16_record;
KL_ASSERT_SIZE(kl_auto_scale_s16_record, 20);

/* From complex int16 bins to the uint32 squares of their magnitudes, which are 0 outside [start, end). */
typedef struct {
    kl_map map;
    uint32_t start;
    uint32_t end;
} kl_energy_s16_record;
KL_ASSERT_SIZE(kl_energy_s16_record, 20);

typedef struct {
    uint16_t start;
    uint16_t width;
} kl_band_of_bins;

/* From uint32 bins to uint64 channels. Channel i sums band i by its rising weights, and band i + 1 by its falling ones.
 */
typedef struct {
    kl_ref input;
    kl_ref output;
    uint32_t bins;
    uint32_t channels;
    kl_ref bands;           /* channels + 1 of kl_band_of_bins */
    kl_ref weights;         /* two uint16 for each bin of each band: the falling weight and the rising one */
    uint32_t weight_offset; /* was added to the weights, so that none is negative */
} kl_filter_bank_record;
KL_ASSERT_SIZE(kl_filter_bank_record, 28);

/* From uint64 values to their nearest uint32 roots, shifted right. */
typedef struct {
    kl_map map;
    kl_ref shift; /* an int32, of which the low 5 bits count */
} kl_square_root_u64_record;
KL_ASSERT_SIZE(kl_square_root_u64_record, 16);

/* Follows the noise in uint32 channels, and subtracts it. The weights have `weight_bits` fractional bits. */
typedef struct {
    kl_map map;
    kl_ref state;          /* each channel's estimate, with `extra_bits` fractional bits */
    kl_ref estimates;      /* gets a copy of the new state */
    uint32_t smoothing[2]; /* the weight of a new value, in even and in odd channels */
    uint32_t retention[2]; /* the weight of the old estimate */
    uint32_t floor;        /* the least share of a value that remains */
    uint8_t weight_bits;
    uint8_t extra_bits;
    uint16_t clamps; /* if not 0, an estimate falls to a lower value at once */
} kl_subtract_noise_record;
KL_ASSERT_SIZE(kl_subtract_noise_record, 44);

enum { KL_PCAN_GAINS = 125 };

/* Multiplies uint32 channels by a gain that depends on their noise, shifts right, and shrinks the result. */
typedef struct {
    kl_map map;
    kl_ref noise;
    kl_ref gains; /* int16: those of 0, 1 and 2, and from entry 2 a parabola for each octave, in four entries */
    uint32_t shift;
} kl_pcan_record;
KL_ASSERT_SIZE(kl_pcan_record, 24);

enum { KL_LOG_SEGMENTS = 128 };

/* From uint32 x to the int16 scale * ln(x << shift). */
typedef struct {
    kl_map map;
    kl_ref corrections; /* uint16: 65536 * (log2(1 + x) - x) at the ends of the segments of [0, 1] */
    uint32_t shift;
    uint32_t scale;
} kl_log_u32_record;
KL_ASSERT_SIZE(kl_log_u32_record, 24);

/* (x * multiplier + addend) / divisor + offset in int32, clamped, and cut to the output's width. Sums wrap. */
typedef struct {
    kl_map map;
    uint16_t input_type; /* one that kl_storage allows */
    uint16_t output_width;
    int32_t multiplier;
    int32_t addend;
    int32_t divisor; /* positive */
    int32_t offset;
    int32_t low;
    int32_t high;
} kl_scale_integers_record;
KL_ASSERT_SIZE(kl_scale_integers_record, 40);

#endif

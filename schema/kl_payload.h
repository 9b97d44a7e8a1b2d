/* The payload: a header, tensor descriptors, a list of steps, and the records and constants they point to.
 * It is little-endian, position-independent and read in place. Python fills these same structs through cffi,
 * so schema headers hold only enums, structs and typedefs. */
#ifndef KL_PAYLOAD_H
#define KL_PAYLOAD_H

#include <stdint.h>

#define KL_ASSERT_SIZE(type, bytes) typedef char type##_has_its_size[sizeof(type) == (bytes) ? 1 : -1]

enum {
    KL_MAGIC = 0x544C4E4B, /* "KNLT" */
    KL_FORMAT_VERSION = 1,
    KL_FORMAT_WITH_LAYOUT = 2, /* has a kl_layout, and is written only for a model that needs one */
    KL_MAX_REGIONS = 8,
    KL_MAX_RANK = 8,
    KL_ALIGNMENT = 8,         /* of the payload and of the arena */
    KL_MAX_BYTES = 0x40000000 /* of the payload and of the arena, so that offsets fit an int32_t with room to spare */
};

/* One of the values below. It is an int because an enum's width differs between compilers. */
typedef int kl_status;
enum {
    KL_OK = 0,
    KL_ERROR_NOT_READY = 1,      /* no model has been loaded */
    KL_ERROR_ALIGNMENT = 2,      /* the payload or the arena is null, or not at a multiple of KL_ALIGNMENT */
    KL_ERROR_NOT_A_PAYLOAD = 3,  /* wrong magic, or fewer bytes than the header states */
    KL_ERROR_VERSION = 4,        /* compiled for another format version */
    KL_ERROR_CHECKSUM = 5,       /* damaged */
    KL_ERROR_ARENA_SIZE = 6,     /* the arena is too small */
    KL_ERROR_MISSING_KERNEL = 7, /* a step needs a kernel that the table lacks */
    KL_ERROR_MALFORMED = 8,      /* a descriptor or a step reaches outside the payload or the arena */
    KL_ERROR_INDEX = 9,          /* an index computed from the data is out of range */
    KL_ERROR_LOOP_LIMIT = 10,    /* a loop passed its iteration cap */
    KL_ERROR_REGIONS = 11,       /* the regions are not as many as the payload has, or two of them overlap */
    KL_ERROR_ENTRY = 12,         /* the payload has no such entry point */
    KL_ERROR_NOT_FINITE = 13,    /* a training step met a loss or a gradient that is not finite, and learned nothing */
    KL_ERROR_PARAMETERS = 14,    /* not a whole block of learned parameters, or that of another model */
    KL_ERROR_PLUGIN = 15         /* for the C of a plugin to return, if it cannot do its work */
};

enum {
    KL_TYPE_BOOL = 0,
    KL_TYPE_INT8 = 1,
    KL_TYPE_UINT8 = 2,
    KL_TYPE_INT16 = 3,
    KL_TYPE_UINT16 = 4,
    KL_TYPE_INT32 = 5,
    KL_TYPE_UINT32 = 6,
    KL_TYPE_INT64 = 7,
    KL_TYPE_FLOAT16 = 8,
    KL_TYPE_FLOAT32 = 9,
    KL_TYPE_FLOAT64 = 10,
    KL_TYPE_UINT64 = 11,
    KL_TYPE_COMPLEX64 = 12
};

typedef struct {
    float real;
    float imaginary;
} kl_complex64;

/* Where some bytes are: an offset into the arena or, with KL_REF_PAYLOAD added, into the payload. */
typedef uint32_t kl_ref;
enum { KL_REF_PAYLOAD = 0x40000000 };

typedef struct {
    uint32_t magic;
    uint32_t version;
    uint32_t checksum;      /* zlib's CRC-32 of every byte after this field */
    uint32_t payload_bytes; /* this header included */
    uint32_t arena_bytes;
    uint16_t input_count; /* descriptors follow the header, inputs first */
    uint16_t output_count;
    uint32_t step_count;  /* steps follow the descriptors */
    uint32_t reset_steps; /* the first so many set the state up; an invocation runs the rest */
    uint32_t max_jumps;   /* backward jumps allowed in one reset or invocation */
} kl_header;
KL_ASSERT_SIZE(kl_header, 36);

typedef struct {
    uint32_t offset; /* in the arena */
    uint32_t bytes;
    uint16_t type; /* KL_TYPE_* */
    uint16_t rank;
    uint32_t shape[8];
    float scale; /* real value = scale * (stored value - zero_point); 0 if not quantised */
    int32_t zero_point;
} kl_tensor;
KL_ASSERT_SIZE(kl_tensor, 52);

typedef struct {
    uint32_t kernel; /* KL_KERNEL_* */
    uint32_t record; /* offset of the kernel's record in the payload, a multiple of 4 */
} kl_step;
KL_ASSERT_SIZE(kl_step, 8);

/* In format 2, this follows the steps, and the entry points follow it.
 *
 * The regions divide the arena's offsets among themselves, in order. Each may lie anywhere in memory, so no operand
 * reaches from one into the next. */
typedef struct {
    uint32_t load_steps;      /* the first so many of the reset steps run at a load, but not at a reset */
    uint16_t entry_count;     /* at least 1 */
    uint16_t region_count;    /* from 1 to KL_MAX_REGIONS */
    uint32_t region_bytes[8]; /* multiples of KL_ALIGNMENT, which add up to the header's arena_bytes */
} kl_layout;
KL_ASSERT_SIZE(kl_layout, 40);

/* An entry point runs the steps from `first` to just before `stop`. An invocation is entry point 0. */
typedef struct {
    uint32_t first; /* not a reset step */
    uint32_t stop;
} kl_entry;
KL_ASSERT_SIZE(kl_entry, 8);

/* A real factor of multiplier * 2^(shift - 31). */
typedef struct {
    int32_t multiplier; /* 0, or in [2^30, 2^31) */
    int32_t shift;      /* in [-31, 30] */
} kl_factor;
KL_ASSERT_SIZE(kl_factor, 8);

#endif

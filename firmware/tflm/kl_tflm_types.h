/* TFLM's interface: its C types, with the names and values that it documents, and its macros for checks. */
#ifndef KL_TFLM_TYPES_H
#define KL_TFLM_TYPES_H

#include "kernlet.h"
#include "kl_tflm_port.h"

#define TFLITE_SCHEMA_VERSION (3)

typedef enum TfLiteStatus { kTfLiteOk = 0, kTfLiteError = 1 } TfLiteStatus;

typedef enum TfLiteType {
    kTfLiteNoType = 0,
    kTfLiteFloat32 = 1,
    kTfLiteInt32 = 2,
    kTfLiteUInt8 = 3,
    kTfLiteInt64 = 4,
    kTfLiteString = 5,
    kTfLiteBool = 6,
    kTfLiteInt16 = 7,
    kTfLiteComplex64 = 8,
    kTfLiteInt8 = 9,
    kTfLiteFloat16 = 10,
    kTfLiteFloat64 = 11,
    kTfLiteComplex128 = 12,
    kTfLiteUInt64 = 13,
    kTfLiteResource = 14,
    kTfLiteVariant = 15,
    kTfLiteUInt32 = 16,
    kTfLiteUInt16 = 17,
    kTfLiteInt4 = 18
} TfLiteType;

static inline const char *TfLiteTypeGetName(TfLiteType type) {
    static const char *const names[] = {"NOTYPE",   "FLOAT32",   "INT32",  "UINT8",   "INT64",   "STRING",     "BOOL",
                                        "INT16",    "COMPLEX64", "INT8",   "FLOAT16", "FLOAT64", "COMPLEX128", "UINT64",
                                        "RESOURCE", "VARIANT",   "UINT32", "UINT16",  "INT4"};
    return (size_t)type < sizeof names / sizeof *names ? names[type] : "Unknown type";
}

typedef struct TfLiteIntArray {
    int size;
    int data[KL_MAX_RANK];
} TfLiteIntArray;

typedef struct TfLiteFloatArray {
    int size;
    float data[1]; /* an input or an output has one scale */
} TfLiteFloatArray;

typedef struct TfLiteQuantizationParams {
    float scale;
    int32_t zero_point;
} TfLiteQuantizationParams;

typedef enum TfLiteQuantizationType { kTfLiteNoQuantization = 0, kTfLiteAffineQuantization = 1 } TfLiteQuantizationType;

typedef struct TfLiteAffineQuantization {
    TfLiteFloatArray *scale;
    TfLiteIntArray *zero_point;
    int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef struct TfLiteQuantization {
    TfLiteQuantizationType type;
    void *params; /* a TfLiteAffineQuantization, or null */
} TfLiteQuantization;

typedef struct TfLiteFloat16 {
    uint16_t data;
} TfLiteFloat16;

typedef struct TfLiteComplex64 {
    float re, im;
} TfLiteComplex64;

typedef union TfLitePtrUnion {
    void *data;
    char *raw;
    const char *raw_const;
    bool *b;
    int8_t *int8;
    uint8_t *uint8;
    int16_t *i16;
    uint16_t *ui16;
    int32_t *i32;
    uint32_t *u32;
    int64_t *i64;
    uint64_t *u64;
    TfLiteFloat16 *f16;
    float *f;
    double *f64;
    TfLiteComplex64 *c64;
} TfLitePtrUnion;

typedef struct TfLiteTensor {
    TfLiteType type;
    TfLitePtrUnion data;
    size_t bytes;
    TfLiteIntArray *dims;
    TfLiteQuantizationParams params;
    TfLiteQuantization quantization;
    const char *name; /* empty: a payload holds no names */
    bool is_variable;
} TfLiteTensor;

#define TF_LITE_ENSURE_STATUS(call)                                                                                    \
    do {                                                                                                               \
        const TfLiteStatus kl_tflm_status = (call);                                                                    \
        if (kl_tflm_status != kTfLiteOk) return kl_tflm_status;                                                        \
    } while (0)

#define TFLITE_ABORT kl_tflm_abort()
#define TFLITE_CHECK(condition) ((condition) ? (void)0 : TFLITE_ABORT)
#define TFLITE_CHECK_EQ(a, b) TFLITE_CHECK((a) == (b))
#define TFLITE_CHECK_NE(a, b) TFLITE_CHECK((a) != (b))
#define TFLITE_CHECK_GE(a, b) TFLITE_CHECK((a) >= (b))
#define TFLITE_CHECK_GT(a, b) TFLITE_CHECK((a) > (b))
#define TFLITE_CHECK_LE(a, b) TFLITE_CHECK((a) <= (b))
#define TFLITE_CHECK_LT(a, b) TFLITE_CHECK((a) < (b))

#ifdef NDEBUG
#define TFLITE_DCHECK(condition) ((void)(condition))
#else
#define TFLITE_DCHECK(condition) TFLITE_CHECK(condition)
#endif
#define TFLITE_DCHECK_EQ(a, b) TFLITE_DCHECK((a) == (b))
#define TFLITE_DCHECK_NE(a, b) TFLITE_DCHECK((a) != (b))
#define TFLITE_DCHECK_GE(a, b) TFLITE_DCHECK((a) >= (b))
#define TFLITE_DCHECK_GT(a, b) TFLITE_DCHECK((a) > (b))
#define TFLITE_DCHECK_LE(a, b) TFLITE_DCHECK((a) <= (b))
#define TFLITE_DCHECK_LT(a, b) TFLITE_DCHECK((a) < (b))

#endif

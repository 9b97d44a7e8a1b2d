/* Non-maximum suppression: choosing the best of overlapping boxes. A box is four floats: top, left, bottom, right. */
#ifndef KL_RECORDS_DETECTION_H
#define KL_RECORDS_DETECTION_H

#include "kl_payload.h"

enum { KL_KERNEL_DETECT = 0x0D00, KL_KERNEL_SUPPRESS_F32 = 0x0D01 };

enum { KL_BOX_VALUES = 4 };

/* An entry of the heap in a step's scratch. Its two tie-breakers are why boxes and classes are counted in 16 bits. */
typedef struct {
    int32_t key;   /* orders as the score does: a stored integer, or a float's magnitude bits with its sign */
    uint32_t ties; /* two numbers of 16 bits; of equal keys, the lower comes first */
} kl_candidate;
KL_ASSERT_SIZE(kl_candidate, 8);

/* A matrix with a row for each anchor. */
typedef struct {
    kl_ref values;
    uint32_t columns;
    uint16_t type; /* KL_TYPE_FLOAT32, or INT8, UINT8 or INT16 with the scale and the zero point */
    int16_t zero_point;
    float scale;
} kl_anchor_rows;
KL_ASSERT_SIZE(kl_anchor_rows, 16);

/* The last layer of an SSD. Each detection takes `rows_each` rows of the outputs, and unused rows are zero. */
typedef struct {
    kl_anchor_rows encodings; /* the first four columns move and stretch the anchor */
    kl_anchor_rows scores;    /* the last `classes` columns; one before them is the background */
    kl_anchor_rows anchors;   /* y and x of the centre, height, width */
    kl_ref found_boxes;       /* float[rows][4] */
    kl_ref found_classes;     /* float[rows] */
    kl_ref found_scores;      /* float[rows] */
    kl_ref found_count;       /* one float */
    kl_ref scratch;           /* kl_candidate[anchor_count] */
    uint16_t anchor_count;
    uint16_t classes;
    uint32_t rows;
    uint16_t most_detections;
    uint16_t rows_each;
    /* If 0, an anchor competes once, with its best score, and gives its best classes. Otherwise it competes in each
     * class, and only against boxes of that class. */
    uint32_t most_of_a_class;
    int32_t least_key;             /* of a score that may be chosen */
    float most_overlap;            /* that a box may have with a better one */
    float divisors[KL_BOX_VALUES]; /* of the encodings */
} kl_detect_record;
KL_ASSERT_SIZE(kl_detect_record, 108);

/* Suppression within one class. The two corners of a box may be any opposite pair. */
typedef struct {
    kl_ref boxes;             /* float[count][4] */
    kl_ref scores;            /* float[count] */
    kl_ref overlap_threshold; /* one float; a box that overlaps a better one this much is dropped */
    kl_ref score_threshold;   /* one float; a score must be above it */
    kl_ref sigma;             /* one float; if it is positive, a lesser overlap lowers the score */
    kl_ref found_indices;     /* int32_t[most], with zeros after the last */
    kl_ref found_scores;      /* float[most], likewise */
    kl_ref found_count;       /* one int32_t */
    kl_ref scratch;           /* kl_candidate[count] */
    uint32_t count;           /* below 2^16 */
    uint32_t most;
} kl_suppress_f32_record;
KL_ASSERT_SIZE(kl_suppress_f32_record, 44);

#endif

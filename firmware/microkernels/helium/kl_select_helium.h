/* Selects the microkernels for Helium, the vector extension of the Cortex-M55. */
#ifndef KL_SELECT_HELIUM_H
#define KL_SELECT_HELIUM_H

#include "kl_compiler.h"

#if KL_CORTEX_M && defined(__ARM_FEATURE_MVE) && defined(__ARM_FEATURE_UNALIGNED)
#define KL_HAS_HELIUM 1
#else
#define KL_HAS_HELIUM 0
#endif

#if KL_HAS_HELIUM
#ifndef kl_add_s8_row
#define kl_add_s8_row kl_add_s8_row_helium
#endif
#ifndef kl_add_8_row
#define kl_add_8_row kl_add_8_row_helium
#define kl_squared_difference_8_row kl_squared_difference_8_row_helium
#define kl_mul_8_row kl_mul_8_row_helium
#define kl_prelu_8_row kl_prelu_8_row_helium
#define kl_scale_8_row kl_scale_8_row_helium
#endif
#ifndef kl_copy_runs
#define kl_copy_runs kl_copy_runs_helium
#endif
#ifndef kl_depthwise_s16_3x3
#define kl_depthwise_s16_3x3 kl_depthwise_s16_3x3_helium
#endif
#ifndef kl_depthwise_s8_pixel
#define kl_depthwise_s8_pixel kl_depthwise_s8_pixel_helium
#endif
#ifndef kl_gemm_s16_direct
#define kl_gemm_s16_direct kl_gemm_s16_direct_helium
#define kl_gemm_s16_direct_pixel kl_gemm_s16_direct_pixel_helium
#endif
#ifndef kl_gemm_s8_vector
#define kl_gemm_s8_vector kl_gemm_s8_vector_helium
#endif
#ifndef kl_dot_s8_quads
#define kl_dot_s8_quads kl_dot_s8_quads_helium
#endif
#ifndef kl_gemv_s8_vector
#define kl_gemv_s8_vector kl_gemv_s8_vector_helium
#endif
#ifndef kl_lookup_u8_row
#define kl_lookup_u8_row kl_lookup_u8_row_helium
#endif
#ifndef kl_max_s8_strip
#define kl_max_s8_strip kl_max_s8_strip_helium
#define kl_max_u8_strip kl_max_u8_strip_helium
#define kl_max_s16_strip kl_max_s16_strip_helium
#endif
#ifndef kl_max_u8_rows
#define kl_max_u8_rows kl_max_u8_rows_helium
#endif
#ifndef kl_max_u8_columns
#define kl_max_u8_columns kl_max_u8_columns_helium
#endif
#ifndef kl_max_u16_rows
#define kl_max_u16_rows kl_max_u16_rows_helium
#endif
#ifndef kl_max_u16_columns
#define kl_max_u16_columns kl_max_u16_columns_helium
#endif
#ifndef kl_maximum_8_row
#define kl_maximum_8_row kl_maximum_8_row_helium
#endif
#ifndef kl_mul_s8_row
#define kl_mul_s8_row kl_mul_s8_row_helium
#endif
#ifndef kl_sum_s16_rows
#define kl_sum_s16_rows kl_sum_s16_rows_helium
#endif
#ifndef kl_sum_s16_columns
#define kl_sum_s16_columns kl_sum_s16_columns_helium
#endif
#ifndef kl_sum_u8_rows
#define kl_sum_u8_rows kl_sum_u8_rows_helium
#endif
#ifndef kl_sum_u8_columns
#define kl_sum_u8_columns kl_sum_u8_columns_helium
#define KL_U8_SUM_ALIGNMENT 1
#endif
#ifndef kl_transpose_8
#define kl_transpose_8 kl_transpose_8_helium
#endif
#ifndef kl_transpose_16
#define kl_transpose_16 kl_transpose_16_helium
#endif
#ifndef kl_transpose_32
#define kl_transpose_32 kl_transpose_32_helium
#endif
#ifndef kl_interleave_3_planes
#define kl_interleave_3_planes kl_interleave_3_planes_helium
#endif
#ifndef kl_deinterleave_3_planes
#define kl_deinterleave_3_planes kl_deinterleave_3_planes_helium
#endif
#endif

#endif

/* Selects the microkernels for the DSP extension of the Cortex-M4 and larger cores. */
#ifndef KL_SELECT_DSP_H
#define KL_SELECT_DSP_H

#include "kl_compiler.h"

/* They load words from any address, which -mno-unaligned-access forbids. */
#if KL_CORE_IS_UNKNOWN || (KL_CORTEX_M && defined(__ARM_FEATURE_DSP) && defined(__ARM_FEATURE_UNALIGNED))
#define KL_HAS_DSP 1
#else
#define KL_HAS_DSP 0
#endif

#if KL_HAS_DSP
#ifndef kl_add_8_row
#define kl_add_8_row kl_add_8_row_dsp
#define kl_squared_difference_8_row kl_squared_difference_8_row_dsp
#define kl_mul_8_row kl_mul_8_row_dsp
#define kl_prelu_8_row kl_prelu_8_row_dsp
#define kl_scale_8_row kl_scale_8_row_dsp
#endif
#ifndef kl_add_s8_row
#define kl_add_s8_row kl_add_s8_row_dsp
#endif
#ifndef kl_average_s8_strip
#define kl_average_s8_strip kl_average_s8_strip_dsp
#define kl_average_u8_strip kl_average_u8_strip_dsp
#endif
#ifndef kl_band_sums
#define kl_band_sums kl_band_sums_dsp
#endif
#ifndef kl_fft_s16_gather_2
#define kl_fft_s16_gather_2 kl_fft_s16_gather_2_dsp
#define kl_fft_s16_gather_4 kl_fft_s16_gather_4_dsp
#define kl_fft_s16_stage_4 kl_fft_s16_stage_4_dsp
#define kl_fft_s16_split kl_fft_s16_split_dsp
#endif
#ifndef kl_taper_pairs
#define kl_taper_pairs kl_taper_pairs_dsp
#define kl_magnitude_bits kl_magnitude_bits_dsp
#define kl_shift_pairs kl_shift_pairs_dsp
#define kl_square_pairs kl_square_pairs_dsp
#endif
#ifndef kl_copy_runs
#define kl_copy_runs kl_copy_runs_dsp
#endif
#ifndef kl_deinterleave_s8_planes
#define kl_deinterleave_s8_planes kl_deinterleave_s8_planes_dsp
#endif
#ifndef kl_depthwise_s16_3x3
#define kl_depthwise_s16_3x3 kl_depthwise_s16_3x3_dsp
#endif
#ifndef kl_depthwise_s16_pairs
#define kl_depthwise_s16_pairs kl_depthwise_s16_pairs_dsp
#endif
#ifndef kl_depthwise_s8_pixel
#define kl_depthwise_s8_pixel kl_depthwise_s8_pixel_dsp
#endif
#ifndef kl_deinterleave_s8_strips
#define kl_deinterleave_s8_strips kl_deinterleave_s8_strips_dsp
#define kl_deinterleave_u8_strips kl_deinterleave_u8_strips_dsp
#endif
#ifndef kl_depthwise_strips_3x3_rectified
#define kl_depthwise_strips_3x3_rectified kl_depthwise_strips_3x3_rectified_dsp
#define kl_depthwise_strips_3x3_signed kl_depthwise_strips_3x3_signed_dsp
#define kl_depthwise_strips_3x3_clamped kl_depthwise_strips_3x3_clamped_dsp
#endif
#ifndef kl_depthwise_strips_runs_of_4
#define kl_depthwise_strips_runs_of_4 kl_depthwise_strips_runs_of_4_dsp
#define kl_depthwise_strips_runs_of_6 kl_depthwise_strips_runs_of_6_dsp
#define kl_depthwise_strips_strided_runs kl_depthwise_strips_strided_runs_dsp
#define kl_depthwise_strips_runs_of_4_s16 kl_depthwise_strips_runs_of_4_s16_dsp
#define kl_depthwise_strips_strided_runs_s16 kl_depthwise_strips_strided_runs_s16_dsp
#endif
#ifndef kl_gemm_s16_direct
#define kl_gemm_s16_direct kl_gemm_s16_direct_dsp
#define kl_gemm_s16_direct_pixel kl_gemm_s16_direct_pixel_dsp
#endif
#ifndef kl_gemm_s16_tile
#define kl_gemm_s16_tile kl_gemm_s16_tile_dsp
#define kl_gemm_s16_tile_row kl_gemm_s16_tile_row_dsp
#endif
#ifndef kl_winograd_s8_gemm
#define kl_winograd_s8_gemm kl_winograd_s8_gemm_dsp
#define kl_winograd_s8_inputs kl_winograd_s8_inputs_dsp
#define kl_winograd_s8_outputs kl_winograd_s8_outputs_dsp
#endif
#ifndef kl_gemm_s8_4x2
#define kl_gemm_s8_4x2 kl_gemm_s8_4x2_dsp
#define kl_pack_s8_4x2 kl_pack_s8_4x2_dsp
#endif
#ifndef kl_gemm_s8_2x2
#define kl_gemm_s8_2x2 kl_gemm_s8_2x2_dsp
#endif
#ifndef kl_gemm_s8_2x4_paired
#define kl_gemm_s8_2x4_paired kl_gemm_s8_2x4_paired_dsp
#endif
#ifndef kl_gemm_s8_2x4_unpaired
#define kl_gemm_s8_2x4_unpaired kl_gemm_s8_2x4_unpaired_dsp
#endif
#ifndef kl_dot_s8_quads
#define kl_dot_s8_quads kl_dot_s8_quads_dsp
#endif
#ifndef kl_gemv_s8_outputs
#define kl_gemv_s8_start kl_gemv_s8_start_dsp
#define kl_gemv_s8_sums kl_gemv_s8_sums_dsp
#define kl_gemv_s8_outputs kl_gemv_s8_outputs_dsp
#endif
#ifndef kl_gemv_s8_paired
#define kl_gemv_s8_paired kl_gemv_s8_paired_dsp
#endif
#ifndef kl_max_u8_packed
#define kl_max_u8_packed kl_max_u8_packed_dsp
#define kl_max_u16_packed kl_max_u16_packed_dsp
#define KL_PACKED_MAX_ALIGNMENT 1
#endif
#ifndef kl_max_s8_strip
#define kl_max_s8_strip kl_max_s8_strip_dsp
#define kl_max_u8_strip kl_max_u8_strip_dsp
#define kl_max_s16_strip kl_max_s16_strip_dsp
#endif
#ifndef kl_mul_s8_row
#define kl_mul_s8_row kl_mul_s8_row_dsp
#endif
#ifndef kl_sum_s16_rows
#define kl_sum_s16_rows kl_sum_s16_rows_dsp
#endif
#ifndef kl_sum_s16_columns
#define kl_sum_s16_columns kl_sum_s16_columns_dsp
#endif
#ifndef kl_sum_u8_rows
#define kl_sum_u8_rows kl_sum_u8_rows_dsp
#endif
#ifndef kl_sum_u8_columns
#define kl_sum_u8_columns kl_sum_u8_columns_dsp
#define KL_U8_SUM_ALIGNMENT 1
#endif
#ifndef kl_svdf_s8_units
#define kl_svdf_s8_units kl_svdf_s8_units_dsp
#define kl_svdf_s16_units kl_svdf_s16_units_dsp
#endif
#ifndef kl_transpose_8
#define kl_transpose_8 kl_transpose_8_dsp
#endif
#ifndef kl_transpose_16
#define kl_transpose_16 kl_transpose_16_dsp
#endif
#ifndef kl_transpose_32
#define kl_transpose_32 kl_transpose_32_dsp
#endif
#ifndef kl_interleave_3_planes
#define kl_interleave_3_planes kl_interleave_3_planes_dsp
#endif
#ifndef kl_deinterleave_3_planes
#define kl_deinterleave_3_planes kl_deinterleave_3_planes_dsp
#endif
#endif

#endif

/* Selects the microkernels for Armv6-M. They serve every Cortex-M that cannot use those for the DSP extension. */
#ifndef KL_SELECT_ARMV6M_H
#define KL_SELECT_ARMV6M_H

#include "kl_compiler.h"
#include "kl_select_dsp.h"

#if KL_CORE_IS_UNKNOWN || (KL_CORTEX_M && !KL_HAS_DSP)
#define KL_HAS_ARMV6M 1
#else
#define KL_HAS_ARMV6M 0
#endif

#if KL_HAS_ARMV6M
#ifndef kl_copy_runs
#define kl_copy_runs kl_copy_runs_armv6m
#endif
#ifndef kl_gemm_s8_4x4
#define kl_gemm_s8_4x4 kl_gemm_s8_4x4_armv6m
#endif
#ifndef kl_max_u8_packed
#define kl_max_u8_packed kl_max_u8_packed_armv6m
#define kl_max_u16_packed kl_max_u16_packed_armv6m
#define KL_PACKED_MAX_ALIGNMENT 4
#endif
#ifndef kl_sum_s16_rows
#define kl_sum_s16_rows kl_sum_s16_rows_armv6m
#endif
#ifndef kl_transpose_8
#define kl_transpose_8 kl_transpose_8_armv6m
#endif
#ifndef kl_transpose_16
#define kl_transpose_16 kl_transpose_16_armv6m
#endif
#ifndef kl_transpose_32
#define kl_transpose_32 kl_transpose_32_armv6m
#endif
#ifndef kl_interleave_3_planes
#define kl_interleave_3_planes kl_interleave_3_planes_armv6m
#endif
#ifndef kl_deinterleave_3_planes
#define kl_deinterleave_3_planes kl_deinterleave_3_planes_armv6m
#endif
#endif

/* A Cortex-M3 has Thumb-2 and a long multiply. With those, the portable twins are faster than the versions below. */
#if KL_CORE_IS_UNKNOWN || (KL_HAS_ARMV6M && __ARM_ARCH_ISA_THUMB == 1)
#define KL_ONLY_ARMV6M 1
#else
#define KL_ONLY_ARMV6M 0
#endif

#if KL_ONLY_ARMV6M
#ifndef kl_add_s8_row
#define kl_add_s8_row kl_add_s8_row_armv6m
#endif
#ifndef kl_depthwise_s16_taps
#define kl_depthwise_s16_taps kl_depthwise_s16_taps_armv6m
#endif
#ifndef kl_gemm_s16_direct
#define kl_gemm_s16_direct kl_gemm_s16_direct_armv6m
#define kl_gemm_s16_direct_pixel kl_gemm_s16_direct_pixel_armv6m
#endif
#ifndef kl_dot_s8_quads
#define kl_dot_s8_quads kl_dot_s8_quads_armv6m
#endif
#ifndef kl_gemv_s8_paired
#define kl_gemv_s8_paired kl_gemv_s8_paired_armv6m
#endif
#endif

#endif

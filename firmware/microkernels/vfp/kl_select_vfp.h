/* Selects the microkernels for the floating-point unit of a Cortex-M. */
#ifndef KL_SELECT_VFP_H
#define KL_SELECT_VFP_H

#include "kl_compiler.h"

#if KL_CORTEX_M && defined(__ARM_FP)
#define KL_HAS_VFP 1
#elif defined(__ASSEMBLER__) &&                                                                                        \
    (KL_CORE_IS_UNKNOWN || (KL_CORTEX_M && __ARM_ARCH_ISA_THUMB == 2 && !defined(__ARM_ARCH_7M__)))
/* Some builds tell only the C compiler of the FPU. No loop takes a float by value, so each suits either ABI. */
#define KL_HAS_VFP 1
#else
#define KL_HAS_VFP 0
#endif

#if KL_HAS_VFP
#ifndef kl_add_outer_product
#define kl_add_outer_product kl_add_outer_product_vfp
#endif
#ifndef kl_add_scaled_rows
#define kl_add_scaled_rows kl_add_scaled_rows_vfp
#endif
#ifndef kl_gemv_f32
#define kl_gemv_f32 kl_gemv_f32_vfp
#endif
#ifndef kl_gemv_hybrid
#define kl_gemv_hybrid kl_gemv_hybrid_vfp
#endif
#ifndef kl_gemm_f32_tile
#define kl_gemm_f32_tile kl_gemm_f32_tile_vfp
#define kl_gemm_f32_tile_row kl_gemm_f32_tile_row_vfp
#endif
#ifndef kl_sqrt_f32
#define kl_sqrt_f32 kl_sqrt_f32_vfp
#endif
#ifndef kl_sum_f32_rows
#define kl_sum_f32_rows kl_sum_f32_rows_vfp
#endif
#ifndef kl_sum_f32_columns
#define kl_sum_f32_columns kl_sum_f32_columns_vfp
#endif
#endif

/* These load two float16 values at once, from any even address. */
#if KL_HAS_VFP && defined(__ARM_FEATURE_UNALIGNED)
#ifndef kl_gemm_f32_direct
#define kl_gemm_f32_direct kl_gemm_f32_direct_vfp
#define kl_gemm_f32_direct_pixel kl_gemm_f32_direct_pixel_vfp
#define kl_gemm_f16_direct kl_gemm_f16_direct_vfp
#define kl_gemm_f16_direct_pixel kl_gemm_f16_direct_pixel_vfp
#define kl_gemm_hybrid_direct kl_gemm_hybrid_direct_vfp
#define kl_gemm_hybrid_direct_pixel kl_gemm_hybrid_direct_pixel_vfp
#endif
#ifndef kl_widen_f16_row
#define kl_widen_f16_row kl_widen_f16_row_vfp
#endif
#endif

#endif

/* The offset of every struct field that assembly reads, on a core with 32-bit pointers.
 *
 * In C, KL_ASSERT_LAYOUT(type) stops the build if the struct differs from its list here. It stands in the header that
 * gives the struct to a microkernel, so that this file needs no includes and brings no sources into an export.
 * In assembly, KL_USE_LAYOUT(type) defines KL_OFFSET(type, field) and KL_SIZE(type). An instruction that loads several
 * fields at once states their order with kl_expect_words or kl_expect_adjacent, from kl_assembly.h. */
#ifndef KL_OFFSETS_H
#define KL_OFFSETS_H

/* clang-format off */

#ifdef __ASSEMBLER__
#define KL_USE_LAYOUT(type) KL_LAYOUT_##type(type)
#define KL_OFFSET(type, field) .L##type##_##field
#define KL_SIZE(type) .Lsizeof_##type
#define KL_FIELD_AT(type, field, offset) .set KL_OFFSET(type, field), offset
#define KL_SIZE_IS(type, bytes) .set KL_SIZE(type), bytes
#else
#include <stddef.h>
#define KL_ASSERT_LAYOUT(type) KL_LAYOUT_##type(type)
#define KL_FIELD_AT(type, field, offset) \
    typedef char type##_##field##_has_its_offset[sizeof(void *) != 4 || offsetof(type, field) == (offset) ? 1 : -1]
#define KL_SIZE_IS(type, bytes) \
    typedef char type##_has_its_listed_size[sizeof(void *) != 4 || sizeof(type) == (bytes) ? 1 : -1]
#endif

/* Convolutions and dense layers. */

#define KL_LAYOUT_kl_conv_layer(T) \
    KL_FIELD_AT(T, filters, 0); \
    KL_FIELD_AT(T, packed_input, 4); \
    KL_FIELD_AT(T, runs, 8); \
    KL_FIELD_AT(T, run_bytes, 12); \
    KL_FIELD_AT(T, channels, 16); \
    KL_FIELD_AT(T, output_stride, 20); \
    KL_FIELD_AT(T, output_offset, 24)

#define KL_LAYOUT_kl_patches(T) \
    KL_FIELD_AT(T, first, 0); \
    KL_FIELD_AT(T, count, 4); \
    KL_FIELD_AT(T, stride, 8); \
    KL_FIELD_AT(T, run_stride, 12)

#define KL_LAYOUT_kl_filter_head(T) \
    KL_FIELD_AT(T, even_bias, 0); \
    KL_SIZE_IS(T, 8)

#define KL_LAYOUT_kl_filter_tail(T) \
    KL_FIELD_AT(T, odd_bias, 0); \
    KL_FIELD_AT(T, multiplier, 8); \
    KL_FIELD_AT(T, shift, 24); \
    KL_SIZE_IS(T, 28)

#define KL_LAYOUT_kl_narrow_head(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 8); \
    KL_FIELD_AT(T, shift, 16); \
    KL_SIZE_IS(T, 24)

#define KL_LAYOUT_kl_panel_job(T) \
    KL_FIELD_AT(T, blocks, 0); \
    KL_FIELD_AT(T, panel, 4); \
    KL_FIELD_AT(T, widened, 8); \
    KL_FIELD_AT(T, k_pairs, 12); \
    KL_FIELD_AT(T, pixels, 16); \
    KL_FIELD_AT(T, channels, 20); \
    KL_FIELD_AT(T, output, 24); \
    KL_FIELD_AT(T, output_stride, 28); \
    KL_FIELD_AT(T, scaling, 32)

#define KL_LAYOUT_kl_panel(T) \
    KL_FIELD_AT(T, epilogue, 2); \
    KL_FIELD_AT(T, offset, 4); \
    KL_FIELD_AT(T, low, 6); \
    KL_FIELD_AT(T, range, 7)

#define KL_LAYOUT_kl_panel_head(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 16); \
    KL_FIELD_AT(T, zero_point, 24); \
    KL_FIELD_AT(T, shift, 26); \
    KL_SIZE_IS(T, 28)

#define KL_LAYOUT_kl_winograd_job(T) \
    KL_FIELD_AT(T, inputs, 0); \
    KL_FIELD_AT(T, weights, 4); \
    KL_FIELD_AT(T, sums, 8); \
    KL_FIELD_AT(T, k_pairs, 12); \
    KL_FIELD_AT(T, quads, 16)

#define KL_LAYOUT_kl_winograd_tile(T) \
    KL_FIELD_AT(T, sums, 0); \
    KL_FIELD_AT(T, output, 4); \
    KL_FIELD_AT(T, right, 8); \
    KL_FIELD_AT(T, down, 12); \
    KL_SIZE_IS(T, 16)

#define KL_LAYOUT_kl_winograd_scaling(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 4); \
    KL_FIELD_AT(T, addend, 8); \
    KL_FIELD_AT(T, shift, 12)

#define KL_LAYOUT_kl_vector_filter_tail(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, factor, 4); \
    KL_SIZE_IS(T, 12)

#define KL_LAYOUT_kl_direct_tile(T) \
    KL_FIELD_AT(T, inputs, 0); \
    KL_FIELD_AT(T, outputs, 16); \
    KL_FIELD_AT(T, first_position, 32); \
    KL_FIELD_AT(T, runs, 36); \
    KL_FIELD_AT(T, run_values, 40); \
    KL_FIELD_AT(T, input_gap, 44); \
    KL_FIELD_AT(T, position_gap, 48); \
    KL_FIELD_AT(T, positions, 52); \
    KL_FIELD_AT(T, channels, 56); \
    KL_FIELD_AT(T, weights, 60); \
    KL_FIELD_AT(T, bias, 64); \
    KL_FIELD_AT(T, scales, 68); \
    KL_FIELD_AT(T, scale_stride, 72)

#define KL_LAYOUT_kl_f32_matrix(T) \
    KL_FIELD_AT(T, weights, 0); \
    KL_FIELD_AT(T, bias, 4); \
    KL_FIELD_AT(T, depth, 8); \
    KL_FIELD_AT(T, channels, 12)

#define KL_LAYOUT_kl_hybrid_matrix(T) \
    KL_FIELD_AT(T, weights, 0); \
    KL_FIELD_AT(T, depth, 4); \
    KL_FIELD_AT(T, channels, 8)

#define KL_LAYOUT_kl_factor(T) \
    KL_FIELD_AT(T, multiplier, 0); \
    KL_FIELD_AT(T, shift, 4)

#define KL_LAYOUT_kl_svdf_record(T) \
    KL_FIELD_AT(T, features, 0); \
    KL_FIELD_AT(T, state, 4); \
    KL_FIELD_AT(T, filters, 8); \
    KL_FIELD_AT(T, output, 12); \
    KL_FIELD_AT(T, units, 16); \
    KL_FIELD_AT(T, rank, 20); \
    KL_FIELD_AT(T, words, 24); \
    KL_FIELD_AT(T, multiplier, 28); \
    KL_FIELD_AT(T, output_offset, 32); \
    KL_FIELD_AT(T, shift, 36); \
    KL_FIELD_AT(T, state_zero_point, 40)

#define KL_LAYOUT_kl_quads(T) \
    KL_FIELD_AT(T, first, 0); \
    KL_FIELD_AT(T, others, 4); \
    KL_FIELD_AT(T, count, 8); \
    KL_FIELD_AT(T, start, 12)

#define KL_LAYOUT_kl_gemv_scaling(T) \
    KL_FIELD_AT(T, output_offset, 0); \
    KL_FIELD_AT(T, multiplier, 4); \
    KL_FIELD_AT(T, shifts, 8); \
    KL_FIELD_AT(T, is_narrow, 12); \
    KL_FIELD_AT(T, lows, 16); \
    KL_FIELD_AT(T, highs, 20); \
    KL_SIZE_IS(T, 24)

#define KL_LAYOUT_kl_dense_s8_vector_record(T) \
    KL_FIELD_AT(T, depth, 12); \
    KL_FIELD_AT(T, channels, 16); \
    KL_FIELD_AT(T, output_zero_point, 20); \
    KL_FIELD_AT(T, low, 22); \
    KL_FIELD_AT(T, high, 23)

#define KL_LAYOUT_kl_vector_block_tail(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 16); \
    KL_FIELD_AT(T, shift, 32); \
    KL_SIZE_IS(T, 36)

/* Depthwise convolutions. */

#define KL_LAYOUT_kl_plane_job(T) \
    KL_FIELD_AT(T, plane, 0); \
    KL_FIELD_AT(T, output, 4); \
    KL_FIELD_AT(T, output_stride, 8); \
    KL_FIELD_AT(T, pitch, 12); \
    KL_FIELD_AT(T, filter, 16); \
    KL_FIELD_AT(T, count, 20); \
    KL_FIELD_AT(T, stride, 24); \
    KL_FIELD_AT(T, output_offset, 28); \
    KL_FIELD_AT(T, lines, 32); \
    KL_FIELD_AT(T, plane_line_stride, 36); \
    KL_FIELD_AT(T, output_line_stride, 40); \
    KL_FIELD_AT(T, offsets, 44); \
    KL_FIELD_AT(T, terms, 48)

#define KL_LAYOUT_kl_packed_plane_filter(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 4); \
    KL_FIELD_AT(T, shift, 8); \
    KL_FIELD_AT(T, weights, 9); \
    KL_FIELD_AT(T, pair_weights, 12)

#define KL_LAYOUT_kl_planes_copy(T) \
    KL_FIELD_AT(T, planes, 0); \
    KL_FIELD_AT(T, plane_bytes, 4); \
    KL_FIELD_AT(T, input_stride, 8); \
    KL_FIELD_AT(T, zero_point, 12); \
    KL_FIELD_AT(T, count, 16); \
    KL_FIELD_AT(T, lines, 20); \
    KL_FIELD_AT(T, input_line_stride, 24); \
    KL_FIELD_AT(T, pitch, 28)

#define KL_LAYOUT_kl_strips_job(T) \
    KL_FIELD_AT(T, plane, 0); \
    KL_FIELD_AT(T, output, 4); \
    KL_FIELD_AT(T, filter, 8); \
    KL_FIELD_AT(T, planes, 12); \
    KL_FIELD_AT(T, filter_step, 16); \
    KL_FIELD_AT(T, output_step, 20); \
    KL_FIELD_AT(T, count, 24); \
    KL_FIELD_AT(T, lines, 28); \
    KL_FIELD_AT(T, output_stride, 32); \
    KL_FIELD_AT(T, output_line_stride, 36); \
    KL_FIELD_AT(T, output_offset, 40); \
    KL_FIELD_AT(T, range, 44); \
    KL_FIELD_AT(T, plane_line_stride, 48); \
    KL_FIELD_AT(T, runs, 52); \
    KL_FIELD_AT(T, stride, 56)

#define KL_LAYOUT_kl_strips_copy(T) \
    KL_FIELD_AT(T, planes, 0); \
    KL_FIELD_AT(T, input_stride, 4); \
    KL_FIELD_AT(T, lanes, 8); \
    KL_FIELD_AT(T, first, 12); \
    KL_FIELD_AT(T, zero_point, 16); \
    KL_FIELD_AT(T, count, 20); \
    KL_FIELD_AT(T, lines, 24); \
    KL_FIELD_AT(T, input_line_stride, 28); \
    KL_FIELD_AT(T, pitch, 32)

#define KL_LAYOUT_kl_strip_filter(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 4); \
    KL_FIELD_AT(T, shift, 8); \
    KL_SIZE_IS(T, 12)

#define KL_LAYOUT_kl_compact_3x3_filter(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 4); \
    KL_FIELD_AT(T, weights, 8); \
    KL_FIELD_AT(T, shift, 19)

#define KL_LAYOUT_kl_pixel_job(T) \
    KL_FIELD_AT(T, input, 0); \
    KL_FIELD_AT(T, blocks, 4); \
    KL_FIELD_AT(T, output, 8); \
    KL_FIELD_AT(T, channels, 12); \
    KL_FIELD_AT(T, rows, 16); \
    KL_FIELD_AT(T, columns, 20); \
    KL_FIELD_AT(T, column_stride, 24); \
    KL_FIELD_AT(T, row_stride, 28); \
    KL_FIELD_AT(T, weight_row_stride, 32); \
    KL_FIELD_AT(T, first_weight, 36); \
    KL_FIELD_AT(T, block_bytes, 40); \
    KL_FIELD_AT(T, input_zero_point, 44); \
    KL_FIELD_AT(T, output_zero_point, 48); \
    KL_FIELD_AT(T, low, 52); \
    KL_FIELD_AT(T, high, 56)

#define KL_LAYOUT_kl_direct_head(T) \
    KL_FIELD_AT(T, bias, 0); \
    KL_FIELD_AT(T, multiplier, 32); \
    KL_FIELD_AT(T, shift, 64)

/* Pools and reductions. */

#define KL_LAYOUT_kl_pool_strip(T) \
    KL_FIELD_AT(T, first, 0); \
    KL_FIELD_AT(T, lines, 4); \
    KL_FIELD_AT(T, line_bytes, 8); \
    KL_FIELD_AT(T, tap_stride, 12); \
    KL_FIELD_AT(T, line_gap, 16); \
    KL_FIELD_AT(T, pixel_bytes, 20); \
    KL_FIELD_AT(T, windows, 24); \
    KL_FIELD_AT(T, window_stride, 28); \
    KL_FIELD_AT(T, taps, 32)

#define KL_LAYOUT_kl_average_pool_s8_record(T) \
    KL_FIELD_AT(T, low, 48); \
    KL_FIELD_AT(T, high, 50)

#define KL_LAYOUT_kl_max_pool_s8_record(T) \
    KL_FIELD_AT(T, low, 48); \
    KL_FIELD_AT(T, high, 50)

#define KL_LAYOUT_kl_reduce_tile(T) \
    KL_FIELD_AT(T, lanes, 0); \
    KL_FIELD_AT(T, terms, 4); \
    KL_FIELD_AT(T, stride, 8); \
    KL_FIELD_AT(T, flip, 12)

#define KL_LAYOUT_kl_sum_f32_tile(T) \
    KL_FIELD_AT(T, lanes, 0); \
    KL_FIELD_AT(T, terms, 4); \
    KL_FIELD_AT(T, stride, 8); \
    KL_FIELD_AT(T, planes, 12); \
    KL_FIELD_AT(T, plane_stride, 16)

/* Element-wise kernels. */

#define KL_LAYOUT_kl_add_s8_record(T) \
    KL_FIELD_AT(T, multipliers, 28); \
    KL_FIELD_AT(T, offset, 36)

#define KL_LAYOUT_kl_mul_s8_record(T) \
    KL_FIELD_AT(T, offsets, 28); \
    KL_FIELD_AT(T, factor, 32)

#define KL_LAYOUT_kl_maximum_8_record(T) \
    KL_FIELD_AT(T, flip, 28)

#define KL_LAYOUT_kl_binary_8_job(T) \
    KL_FIELD_AT(T, table, 28); \
    KL_FIELD_AT(T, record, 32)

#define KL_LAYOUT_kl_binary_8_record(T) \
    KL_FIELD_AT(T, flip, 32); \
    KL_FIELD_AT(T, terms, 36); \
    KL_FIELD_AT(T, factor, 44); \
    KL_FIELD_AT(T, span, 56); \
    KL_FIELD_AT(T, low, 60)

#define KL_LAYOUT_kl_short_factor(T) \
    KL_FIELD_AT(T, multiplier, 0); \
    KL_FIELD_AT(T, shift, 4); \
    KL_FIELD_AT(T, output_offset, 8)

/* Signals. */

#define KL_LAYOUT_kl_band_of_bins(T) \
    KL_FIELD_AT(T, start, 0); \
    KL_FIELD_AT(T, width, 2); \
    KL_SIZE_IS(T, 4)

/* Learning. */

#define KL_LAYOUT_kl_gradient(T) \
    KL_FIELD_AT(T, left, 0); \
    KL_FIELD_AT(T, right, 4); \
    KL_FIELD_AT(T, rows, 8); \
    KL_FIELD_AT(T, columns, 12)

#define KL_LAYOUT_kl_scaled_rows(T) \
    KL_FIELD_AT(T, width, 0); \
    KL_FIELD_AT(T, count, 4); \
    KL_FIELD_AT(T, row_stride, 8); \
    KL_FIELD_AT(T, factor_stride, 12)

/* Copies. */

#define KL_LAYOUT_kl_copy_axis(T) \
    KL_FIELD_AT(T, count, 0); \
    KL_FIELD_AT(T, input_stride, 4); \
    KL_FIELD_AT(T, output_stride, 8)

#define KL_LAYOUT_kl_tile_line(T) \
    KL_FIELD_AT(T, input_stride, 0); \
    KL_FIELD_AT(T, output_stride, 4); \
    KL_FIELD_AT(T, input_increment, 8); \
    KL_FIELD_AT(T, output_increment, 12)

/* clang-format on */

#endif

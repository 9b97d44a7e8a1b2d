/* Shared code: the butterflies of a Fourier transform, for the element type of one kl_parts_TYPE.h. Include that first.
 *
 * Each rounding, and in floats the order of each sum, is where TFLM has it. An integer stage takes each value's share,
 * which is about 1 / radix of it, so that the sums stay in range. */
#ifndef KL_BUTTERFLIES_H
#define KL_BUTTERFLIES_H

#include "kl_parts.h"

typedef struct KL_MAY_ALIAS {
    kl_part real, imaginary;
} kl_point;

KL_ARITHMETIC kl_point kl_point_of(kl_part real, kl_part imaginary) {
    const kl_point point = {real, imaginary};
    return point;
}

/* Part by part, because a compiler may call memcpy to copy a struct that is not aligned as a whole. */
KL_ARITHMETIC kl_point kl_load_point(const kl_point *from) {
    return kl_point_of(from->real, from->imaginary);
}

KL_ARITHMETIC void kl_store_point(kl_point *to, kl_point value) {
    to->real = value.real;
    to->imaginary = value.imaginary;
}

KL_ARITHMETIC kl_point kl_sum(kl_point a, kl_point b) {
    return kl_point_of(kl_part_sum(a.real, b.real), kl_part_sum(a.imaginary, b.imaginary));
}

KL_ARITHMETIC kl_point kl_difference(kl_point a, kl_point b) {
    return kl_point_of(kl_part_difference(a.real, b.real), kl_part_difference(a.imaginary, b.imaginary));
}

/* a + ib */
KL_ARITHMETIC kl_point kl_sum_across(kl_point a, kl_point b) {
    return kl_point_of(kl_part_difference(a.real, b.imaginary), kl_part_sum(a.imaginary, b.real));
}

/* a - ib */
KL_ARITHMETIC kl_point kl_difference_across(kl_point a, kl_point b) {
    return kl_point_of(kl_part_sum(a.real, b.imaginary), kl_part_difference(a.imaginary, b.real));
}

KL_ARITHMETIC kl_point kl_conjugate(kl_point a) {
    return kl_point_of(a.real, kl_part_difference(0, a.imaginary));
}

KL_ARITHMETIC kl_point kl_scaled(kl_point a, kl_part factor) {
    return kl_point_of(kl_rounded_product(kl_part_product(a.real, factor)),
                       kl_rounded_product(kl_part_product(a.imaginary, factor)));
}

KL_ARITHMETIC kl_point kl_turned(kl_point a, kl_point by) {
    return kl_point_of(
        kl_rounded_product(kl_part_product(a.real, by.real) - kl_part_product(a.imaginary, by.imaginary)),
        kl_rounded_product(kl_part_product(a.real, by.imaginary) + kl_part_product(a.imaginary, by.real)));
}

KL_ARITHMETIC kl_point kl_share(kl_point a, int32_t radix) {
    return kl_point_of(kl_part_share(a.real, radix), kl_part_share(a.imaginary, radix));
}

/* Leg `leg` of a butterfly, with its twiddle. The first butterfly of a group has none, since they would all be 1. */
KL_ARITHMETIC kl_point kl_leg(const kl_point *first, size_t span, size_t leg, int32_t radix, const kl_point *twiddles) {
    const kl_point value = kl_share(kl_load_point(first + leg * span), radix);
    return leg && twiddles ? kl_turned(value, kl_load_point(twiddles + leg - 1)) : value;
}

KL_ARITHMETIC void kl_join_2(kl_point *to, size_t span, kl_point a, kl_point b) {
    kl_store_point(to, kl_sum(a, b));
    kl_store_point(to + span, kl_difference(a, b));
}

/* `second` is where the second result goes: at `span`, or in an inverse transform at three times that. */
KL_ARITHMETIC void kl_join_4(kl_point *to, size_t span, size_t second, kl_point a, kl_point b, kl_point c, kl_point d) {
    const kl_point even = kl_sum(a, c), odd = kl_sum(b, d);
    const kl_point even_gap = kl_difference(a, c), odd_gap = kl_difference(b, d);
    kl_store_point(to, kl_sum(even, odd));
    kl_store_point(to + second, kl_difference_across(even_gap, odd_gap));
    kl_store_point(to + 2 * span, kl_difference(even, odd));
    kl_store_point(to + 4 * span - second, kl_sum_across(even_gap, odd_gap));
}

KL_ARITHMETIC void kl_butterfly_2(kl_point *at, size_t span, const kl_point *twiddles) {
    kl_join_2(at, span, kl_leg(at, span, 0, 2, twiddles), kl_leg(at, span, 1, 2, twiddles));
}

KL_ARITHMETIC void kl_butterfly_4(kl_point *at, size_t span, const kl_point *twiddles, bool is_inverse) {
    const kl_point a = kl_leg(at, span, 0, 4, twiddles), b = kl_leg(at, span, 1, 4, twiddles);
    const kl_point c = kl_leg(at, span, 2, 4, twiddles), d = kl_leg(at, span, 3, 4, twiddles);
    kl_join_4(at, span, is_inverse ? 3 * span : span, a, b, c, d);
}

KL_ARITHMETIC void kl_butterfly_3(kl_point *at, size_t span, const kl_point *twiddles, const kl_point *roots) {
    const kl_point a = kl_leg(at, span, 0, 3, twiddles);
    const kl_point b = kl_leg(at, span, 1, 3, twiddles), c = kl_leg(at, span, 2, 3, twiddles);
    const kl_point sum = kl_sum(b, c), across = kl_scaled(kl_difference(b, c), roots[0].imaginary);
    const kl_point middle = kl_difference(a, kl_point_of(kl_half_sum(sum.real, 0), kl_half_sum(sum.imaginary, 0)));
    kl_store_point(at, kl_sum(a, sum));
    kl_store_point(at + span, kl_sum_across(middle, across));
    kl_store_point(at + 2 * span, kl_difference_across(middle, across));
}

KL_ARITHMETIC void kl_butterfly_5(kl_point *at, size_t span, const kl_point *twiddles, const kl_point *roots) {
    const kl_point one = kl_load_point(roots + 1), two = kl_load_point(roots + 2);
    const kl_point b = kl_leg(at, span, 1, 5, twiddles), e = kl_leg(at, span, 4, 5, twiddles);
    const kl_point outer = kl_sum(b, e), outer_gap = kl_difference(b, e);
    const kl_point c = kl_leg(at, span, 2, 5, twiddles), d = kl_leg(at, span, 3, 5, twiddles);
    const kl_point inner = kl_sum(c, d), inner_gap = kl_difference(c, d), a = kl_leg(at, span, 0, 5, twiddles);
    kl_store_point(at, kl_sum(a, kl_sum(outer, inner)));
    kl_point along = kl_sum(kl_sum(a, kl_scaled(outer, one.real)), kl_scaled(inner, two.real));
    kl_point across = kl_sum(kl_scaled(outer_gap, one.imaginary), kl_scaled(inner_gap, two.imaginary));
    kl_store_point(at + span, kl_sum_across(along, across));
    kl_store_point(at + 4 * span, kl_difference_across(along, across));
    along = kl_sum(kl_sum(a, kl_scaled(outer, two.real)), kl_scaled(inner, one.real));
    across = kl_difference(kl_scaled(outer_gap, two.imaginary), kl_scaled(inner_gap, one.imaginary));
    kl_store_point(at + 2 * span, kl_sum_across(along, across));
    kl_store_point(at + 3 * span, kl_difference_across(along, across));
}

/* Parts two values that lie mirrored about the middle into the transforms of the even and of the odd samples. */
KL_ARITHMETIC void kl_unmix(const kl_point *low, const kl_point *high, const kl_point *twiddle, kl_point *even,
                            kl_point *odd) {
    const kl_point a = kl_share(kl_load_point(low), 2), b = kl_share(kl_conjugate(kl_load_point(high)), 2);
    *even = kl_sum(a, b);
    *odd = kl_turned(kl_difference(a, b), kl_load_point(twiddle));
}

/* Turns the complex transform of pairs of samples into the points + 1 bins of their real one, in place. */
KL_ARITHMETIC void kl_split_bins(kl_point *bins, size_t points, const kl_point *twiddles) {
    const kl_point first = kl_share(kl_load_point(bins), 2);
    kl_store_point(bins, kl_point_of(kl_part_sum(first.real, first.imaginary), 0));
    kl_store_point(bins + points, kl_point_of(kl_part_difference(first.real, first.imaginary), 0));
    for (kl_point *low = bins + 1, *high = bins + points - 1; low <= high; low++, high--) {
        kl_point even, odd;
        kl_unmix(low, high, twiddles++, &even, &odd);
        kl_store_point(low, kl_point_of(kl_half_sum(even.real, odd.real), kl_half_sum(even.imaginary, odd.imaginary)));
        high->real = kl_half_difference(even.real, odd.real);
        high->imaginary = kl_half_difference(odd.imaginary, even.imaginary);
    }
}

#endif

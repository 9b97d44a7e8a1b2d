/* Kernel: the nearest integer roots of uint64 values. */
#include "kl_bits.h"
#include "kl_map.h"
#include "kl_records_features.h"

KL_DECLARE_KERNEL(square_root_u64);

/* The root of the top half, digit by digit, and one division for the rest. It is the floor or one more. */
static uint32_t estimate_root(uint32_t high, uint32_t low) {
    if (!(high | low)) return 0;
    const uint32_t zeros = (high ? kl_leading_zeros(high) : 32 + kl_leading_zeros(low)) & ~1u;
    const uint64_t normal = ((uint64_t)high << 32 | low) << zeros;
    uint32_t rest = (uint32_t)(normal >> 32), root = 0;
    for (uint32_t bit = 1u << 30; bit; bit >>= 2) {
        const uint32_t trial = root + bit;
        root >>= 1;
        if (rest >= trial) {
            rest -= trial;
            root += bit;
        }
    }
    const uint32_t digits = (rest << 15 | (uint32_t)normal >> 17) / root;
    return ((root << 16) + digits - (digits >> 16)) >> zeros / 2;
}

/* TFLM never rounds the root of a 32-bit value past 16 bits, nor that of a 64-bit value past 32. */
static KL_NOINLINE uint32_t root_by_digits(uint32_t high, uint32_t low) {
    const uint32_t estimate = estimate_root(high, low);
    const int64_t excess = (int64_t)(((uint64_t)high << 32 | low) - kl_wide_product(estimate, estimate));
    const uint32_t root = estimate - (excess < 0);
    const uint64_t rest = (uint64_t)excess + (excess < 0 ? 2 * (uint64_t)root + 1 : 0);
    return root + (rest > root && root != 0xFFFF && root != 0xFFFFFFFF);
}

KL_INLINE uint32_t nearest_root(uint32_t high, uint32_t low) {
#if KL_HAS_VFP
    if (high < 1u << 11) {
        /* The float is within a half of the true root, so its whole part is the nearest integer or the one below. */
        float estimate = kl_rounded((float)high * 0x1p32f) + (float)low;
        __asm__("vsqrt.f32 %0, %0" : "+t"(estimate));
        uint32_t root = (uint32_t)estimate;
        root += (int32_t)(low - root * root) > (int32_t)root;
        return high ? root : root - (root >> 16);
    }
#endif
    return root_by_digits(high, low);
}

KL_SHARED kl_status kl_square_root_u64_run(kl_model *model, const void *record) {
    const kl_square_root_u64_record *roots = record;
    const kl_word *input = kl_operand_at(model, roots->map.input);
    kl_word *output = kl_arena_at(model, roots->map.output);
    const uint32_t shift = *(const kl_word *)kl_operand_at(model, roots->shift) % 32;
    for (uint32_t left = roots->map.count; left; left--, input += 2)
        *output++ = nearest_root(input[1], input[0]) >> shift;
    return KL_OK;
}

KL_SHARED bool kl_square_root_u64_check(const kl_model *model, const void *record) {
    const kl_square_root_u64_record *roots = record;
    return kl_map_is_sound(model, &roots->map, 8, 4) && kl_readable(model, roots->shift, 4, 4);
}

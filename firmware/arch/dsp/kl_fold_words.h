/* Assembly that the DSP loops of reductions share. */
#ifndef KL_FOLD_WORDS_H
#define KL_FOLD_WORDS_H

/* clang-format off */

/* Runs the macro `fold` on each of `count` words that lie `stride` bytes apart, from `at` on. It needs no alignment.
 * Four words are loaded together, because only the first of neighbouring loads takes a second cycle. A tile that is
 * one word wide leaves registers for that, and suits any number of lanes.
 * Changes `at`, `count` and r4 to r7. `triple` holds 3 * stride. */
.macro kl_fold_word_column fold, at, count, stride, triple
    subs    \count, \count, #8
    blo     .Lfew\@
.Leight\@:
.rept 2
    ldr     r4, [\at]
    ldr     r5, [\at, \stride]
    ldr     r6, [\at, \stride, lsl #1]
    ldr     r7, [\at, \triple]
    add     \at, \at, \stride, lsl #2
    \fold   r4
    \fold   r5
    \fold   r6
    \fold   r7
.endr
    subs    \count, \count, #8
    bhs     .Leight\@
.Lfew\@:
    adds    \count, \count, #8
    beq     .Ldone\@
.Lone\@:
    ldr     r4, [\at]
    add     \at, \at, \stride
    \fold   r4
    subs    \count, \count, #1
    bne     .Lone\@
.Ldone\@:
.endm

/* Runs `fold` on each of the words in the `bytes` bytes from `at` on, which is aligned, and leaves `at` after them.
 * The two low bits of `bytes` stay as they are. Changes r4 to r7. */
.macro kl_fold_word_row fold, at, bytes
    subs    \bytes, \bytes, #32
    blo     .Lfew\@
.Leight\@:
.rept 2
    ldm     \at!, {r4-r7}
    \fold   r4
    \fold   r5
    \fold   r6
    \fold   r7
.endr
    subs    \bytes, \bytes, #32
    bhs     .Leight\@
.Lfew\@:
    tst     \bytes, #28
    beq     .Ldone\@
    tst     \bytes, #16
    beq     .Ltwo\@
    ldm     \at!, {r4-r7}
    \fold   r4
    \fold   r5
    \fold   r6
    \fold   r7
.Ltwo\@:
    tst     \bytes, #8
    beq     .Lone\@
    ldm     \at!, {r4-r5}
    \fold   r4
    \fold   r5
.Lone\@:
    tst     \bytes, #4
    beq     .Ldone\@
    ldr     r4, [\at], #4
    \fold   r4
.Ldone\@:
.endm

/* clang-format on */

#endif

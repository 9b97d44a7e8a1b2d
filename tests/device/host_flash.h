/* Flash for desktop tests, which holds the slot code to the rules of the strictest chips. */
#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kl_slots.h"

enum { PAGE_BYTES = 256, SLOT_BYTES = 16 * PAGE_BYTES, ARENA_BYTES = 4096 };

extern const kl_kernel kl_all_kernels[];

static uint64_t flash_words[2 * SLOT_BYTES / 8];
static uint8_t *const flash_bytes = (uint8_t *)flash_words;

/* The power fails in operation number `cut_at`, when each bit has changed with a chance of `eighths_done` in 8. */
static long operations, cut_at = -1;
static int eighths_done;
static jmp_buf power_cut;

static void change(const uint8_t *at, const uint8_t *wanted, size_t bytes) {
    assert(at >= flash_bytes && at + bytes <= flash_bytes + sizeof flash_words && (at - flash_bytes) % bytes == 0);
    const bool is_cut = operations++ == cut_at;
    for (size_t bit = 0; bit < 8 * bytes; bit++) {
        uint8_t *byte = flash_bytes + (at - flash_bytes) + bit / 8;
        if (!is_cut || rand() % 8 < eighths_done) *byte ^= (*byte ^ wanted[bit / 8]) & 1 << bit % 8;
    }
    if (is_cut) longjmp(power_cut, 1);
}

static uint32_t erase(const uint8_t *page) {
    uint8_t ones[PAGE_BYTES];
    change(page, memset(ones, 0xFF, sizeof ones), PAGE_BYTES);
    return PAGE_BYTES;
}

static void program(const uint8_t *to, const uint32_t *words) {
    for (size_t index = 0; index < KL_FLASH_WORD; index++) assert(to[index] == 0xFF);
    change(to, (const uint8_t *)words, KL_FLASH_WORD);
}

static const kl_flash flash = {
    {(const uint8_t *)flash_words, (const uint8_t *)flash_words + SLOT_BYTES}, SLOT_BYTES, erase, program};

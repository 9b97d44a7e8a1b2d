/* Flash pages for boards whose code memory is RAM. */
#include "kl_board.h"
#include "kl_slots.h"

#ifdef RAM_PAGE_BYTES
uint32_t kl_board_erase(const uint8_t *page) {
    __builtin_memset((void *)page, 0xFF, RAM_PAGE_BYTES);
    return RAM_PAGE_BYTES;
}

void kl_board_program(const uint8_t *to, const uint32_t *words) {
    __builtin_memcpy((void *)to, words, KL_FLASH_WORD);
}
#endif

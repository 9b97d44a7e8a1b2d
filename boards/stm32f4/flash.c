/* The STM32F4's first megabyte of flash: four sectors of 16 KB, one of 64 KB, and the rest of 128 KB. */
#include "kl_board.h"

#define FLASH_ACR KL_REGISTER(0x40023C00)
#define FLASH_ACR_DCEN KL_BIT(10)
#define FLASH_ACR_DCRST KL_BIT(12)
#define FLASH_KEYR KL_REGISTER(0x40023C04)
#define FLASH_SR KL_REGISTER(0x40023C0C)
#define FLASH_SR_BSY KL_BIT(16)
#define FLASH_CR KL_REGISTER(0x40023C10)
#define FLASH_CR_PG KL_BIT(0)
#define FLASH_CR_SER KL_BIT(1)
#define FLASH_CR_SNB(value) KL_FIELD(3, value)
#define FLASH_CR_PSIZE(value) KL_FIELD(8, value)
#define FLASH_CR_STRT KL_BIT(16)
#define FLASH_CR_LOCK KL_BIT(31)

enum { BY_WORDS = 2, ERRORS = 0xF2, KB = 1024 };

static void begin(uint32_t operation) {
    if (FLASH_CR & FLASH_CR_LOCK) {
        FLASH_KEYR = 0x45670123;
        FLASH_KEYR = 0xCDEF89AB;
    }
    FLASH_SR = ERRORS;
    FLASH_CR = operation | FLASH_CR_PSIZE(BY_WORDS);
}

static void await_flash(void) {
    kl_core_synchronize();
    while (FLASH_SR & FLASH_SR_BSY) continue;
}

/* Also empties the data cache, which may hold the old bytes. */
static bool finish(void) {
    FLASH_CR = FLASH_CR_LOCK;
    const uint32_t caching = FLASH_ACR, not_caching = caching & ~FLASH_ACR_DCEN;
    FLASH_ACR = not_caching;
    FLASH_ACR = not_caching | FLASH_ACR_DCRST;
    FLASH_ACR = not_caching;
    FLASH_ACR = caching;
    return !(FLASH_SR & ERRORS);
}

uint32_t kl_board_erase(const uint8_t *page) {
    const uint32_t offset = (uint32_t)page - FLASH_START;
    const uint32_t bytes = offset < 64 * KB ? 16 * KB : offset < 128 * KB ? 64 * KB : 128 * KB;
    begin(FLASH_CR_SER | FLASH_CR_SNB(offset < 64 * KB ? offset / (16 * KB) : 4 + offset / (128 * KB)));
    FLASH_CR |= FLASH_CR_STRT;
    await_flash();
    return finish() ? bytes : 0;
}

void kl_board_program(const uint8_t *to, const uint32_t *words) {
    begin(FLASH_CR_PG);
    for (unsigned index = 0; index < 2; index++) {
        KL_REGISTER(to + 4 * index) = words[index];
        await_flash();
    }
    finish();
}

/* The firmware that kernlet builds for every board: the agent, with the rest of RAM as its arena. */
#include "kl_agent.h"
#include "kl_board.h"

/* From the linker script. The address of a size is its value. */
extern uint32_t kl_data_start[], kl_data_end[], kl_bss_end[];
extern const uint32_t kl_data_in_flash[];
extern uint8_t kl_arena[];
extern const uint8_t kl_first_slot[], kl_second_slot[], kl_slot_bytes[];

extern const kl_kernel kl_firmware_kernels[];

/* Between the architecture's start.S and this file. The first two are entered on an empty stack. */
void kl_main(void);
void kl_main_after_fault(uint32_t instruction_address);
uint32_t kl_stack_used(void);

static const kl_flash flash = {
    .slots = {kl_first_slot, kl_second_slot},
    .slot_bytes = (uint32_t)kl_slot_bytes,
#if HAS_FLASH_PAGES
    .erase = kl_board_erase,
    .program = kl_board_program,
#endif
};

static const kl_agent_config config = {
    .read = kl_board_read,
    .write = kl_board_write,
    .ticks = kl_board_ticks,
    .kernels = kl_firmware_kernels,
    .arena = kl_arena,
    .arena_bytes = ARENA_BYTES,
    .flash = &flash,
    .stack_used = kl_stack_used,
#ifdef BANKS
    .banks = BANKS,
#endif
};

static kl_agent agent;

void kl_main(void) {
    const uint32_t *initial = kl_data_in_flash;
    for (uint32_t *word = kl_data_start; word < kl_bss_end; word++) *word = word < kl_data_end ? *initial++ : 0;
    kl_board_start();
    kl_agent_start(&agent, &config);
    for (;;) kl_agent_poll(&agent);
}

void kl_main_after_fault(uint32_t instruction_address) {
    kl_agent_report_fault(&agent, instruction_address);
    for (;;) kl_agent_poll(&agent);
}

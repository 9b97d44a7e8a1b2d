/* What a family of boards in boards/ provides, for the firmware that kernlet builds. Your own firmware needs none of
 * it. The [defines] of the board's file arrive as macros, along with BAUD and FLASH_START. */
#ifndef KL_BOARD_H
#define KL_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KL_REGISTER(address) (*(volatile uint32_t *)(address))
#define KL_FIELD(position, value) ((uint32_t)(value) << (position))
#define KL_BIT(position) KL_FIELD(position, 1)

/* Sets up the clock, the UART and the counter. */
void kl_board_start(void);

/* As in kl_agent_config. */
size_t kl_board_read(uint8_t *bytes, size_t capacity);
void kl_board_write(const uint8_t *bytes, size_t count);
uint32_t kl_board_ticks(void);

/* As in kl_flash. A board whose file lists no flash pages needs neither. */
uint32_t kl_board_erase(const uint8_t *page);
void kl_board_program(const uint8_t *to, const uint32_t *words);

/* Optional, on Cortex-M: handles the non-maskable interrupt, which is otherwise a fault. */
void kl_board_nmi(void);

/* Cortex-M families may use these. A core without DWT has no cycle counter. Reading it also starts it. */
void kl_core_start_cycles(void);
uint32_t kl_core_cycles(void);
/* Completes every write so far, before the next instruction is fetched. */
void kl_core_synchronize(void);
/* Sleeps until the interrupt is pending, and clears it. No handler runs. */
void kl_core_await(unsigned interrupt);

#endif

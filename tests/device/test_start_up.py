"""Runs the hardware boards' start-up and flash code against registers that only remember, and are ready at once.

That is no chip, but it shows the clock, the baud rate and the pages that the code asks for, and in which order.
"""

from itertools import pairwise

import msgspec
import pytest

import kernlet
from kernlet.device.boards import find_board
from kernlet.device.firmware import build_firmware
from support.links import adder
from support.needs import need_module
from support.svd import DESCRIPTIONS, described

HSI_MHZ = 16
NORDIC = [name for name in DESCRIPTIONS if find_board(name).family == "nrf"]


class Chip:
    def __init__(self, name, changes=None, **at_reset):
        need_module("unicorn")
        import unicorn

        self.board, self._svd = (
            msgspec.structs.replace(find_board(name), **changes or {}),
            described(DESCRIPTIONS[name][0]),
        )
        self._code = build_firmware(kernlet.compile(adder(), board=name), self.board).code
        registers = [key.removesuffix(" at reset") for key in self._svd if key.endswith(" at reset")]
        self._at_reset = {self._svd[key]: at_reset.get(key, self._svd[f"{key} at reset"]) for key in registers}
        self.writes = []
        self.core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, unicorn.arm_const.UC_CPU_ARM_CORTEX_M4)
        self.core.ctl_set_tcg_buffer_size(16 << 20)
        for memory in (self.board.flash, self.board.ram):
            self.core.mem_map(memory.start, memory.bytes)
        for address, data in self._code.contents.items():
            self.core.mem_write(address, data)
        for base, size in ((0x1000_1000, 0x1000), (0x4000_0000, 0x1100_0000), (0xE000_0000, 0x10_0000)):
            self.core.mmio_map(base, size, self._read, base, self._write, base)

    def call(self, function, *arguments):
        from unicorn import arm_const as arm

        stop, self.writes = self.board.flash.end - 2, []
        self.core.reg_write(arm.UC_ARM_REG_SP, self._code.symbols["kl_stack_top"])
        self.core.reg_write(arm.UC_ARM_REG_LR, stop | 1)
        for register, value in zip((arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1), arguments, strict=False):
            self.core.reg_write(register, value)
        self.core.emu_start(self._code.symbols[function], stop, count=100_000)
        assert self.core.reg_read(arm.UC_ARM_REG_PC) == stop, f"{function} waits for ever"
        return self.core.reg_read(arm.UC_ARM_REG_R0)

    def written(self, register):
        """In the last call."""
        return [value for address, value in self.writes if address == self._svd[register]]

    def field(self, register, name, bits=1, before=None):
        """As it was left, or as it was `before` that write."""
        return self._value(self._svd[register], before) >> self._svd[f"{register}_{name}"] & (1 << bits) - 1

    def first_write(self, register, name, bits=1):
        """The number of the write that first makes the field other than 0."""
        return next(at for at in range(len(self.writes)) if self.field(register, name, bits, at + 1))

    def _value(self, address, before=None):
        return dict(self.writes[:before]).get(address, self._at_reset.get(address, 0))

    def _read(self, _core, offset, _size, base):
        address, svd = base + offset, self._svd
        value = self._value(address)
        if address in (svd.get("CLOCK_EVENTS_HFCLKSTARTED"), svd.get("NVMC_READY")):
            return 1
        if address == svd.get("RCC_CR"):
            for source in ("HSI", "PLL"):
                value |= self.field("RCC_CR", f"{source}ON") << svd[f"RCC_CR_{source}RDY"]
        if address == svd.get("RCC_CFGR"):
            value |= self.field("RCC_CFGR", "SW", 2) << svd["RCC_CFGR_SWS"]
        return 0 if address == svd.get("FLASH_SR") else value

    def _write(self, _core, offset, _size, value, base):
        self.writes.append((base + offset, value))


def bus_divider(field):
    return 2 ** max(field - 3, 0)


@pytest.mark.parametrize(("name", "mhz", "most_apb1_mhz"), [("nucleo_f411re", 100, 50), ("nucleo_f446re", 168, 45)])
def test_the_stm32f4s_clock_and_uart(name, mhz, most_apb1_mhz):
    chip = Chip(name)
    chip.call("kl_board_start")
    pll_input = HSI_MHZ / chip.field("RCC_PLLCFGR", "PLLM", 6)
    vco = pll_input * chip.field("RCC_PLLCFGR", "PLLN", 9)
    assert (chip.field("RCC_PLLCFGR", "PLLSRC"), 1 <= pll_input <= 2, 100 <= vco <= 432) == (0, True, True)
    assert vco / (2 + 2 * chip.field("RCC_PLLCFGR", "PLLP", 2)) == mhz == chip.board.timing.clock_hz / 1e6
    switch = chip.first_write("RCC_CFGR", "SW", 2)
    assert 30 * (1 + chip.field("FLASH_ACR", "LATENCY", 3, switch)) >= mhz
    assert chip.field("FLASH_ACR", "LATENCY", 3) == chip.board.timing.wait_states
    assert (chip.field("FLASH_ACR", "ICEN"), chip.field("FLASH_ACR", "DCEN")) == (1, 1)
    apb1, apb2 = (mhz / bus_divider(chip.field("RCC_CFGR", bus, 3, switch)) for bus in ("PPRE1", "PPRE2"))
    assert max(apb1, apb2 / 2) <= most_apb1_mhz
    assert apb1 * 1e6 / chip.written("USART2_BRR")[-1] == pytest.approx(115_200, rel=0.005)
    assert [chip.field("GPIOA_MODER", f"MODER{pin}", 2) for pin in (2, 3, 13, 14)] == [2] * 4  # with the debug port
    assert [chip.field("GPIOA_AFRL", f"AFRL{pin}", 4) for pin in (2, 3)] == [7, 7]


def test_the_stm32l4s_clock_and_uart():
    chip = Chip("nucleo_l4r5zi")
    chip.call("kl_board_start")
    pll_input = HSI_MHZ / (1 + chip.field("RCC_PLLCFGR", "PLLM", 3))
    vco = pll_input * chip.field("RCC_PLLCFGR", "PLLN", 7)
    assert (chip.field("RCC_PLLCFGR", "PLLSRC", 2), 4 <= pll_input <= 16, 64 <= vco <= 344) == (2, True, True)
    assert vco / (2 + 2 * chip.field("RCC_PLLCFGR", "PLLR", 2)) == 120 == chip.board.timing.clock_hz / 1e6
    switch = chip.first_write("RCC_CFGR", "SW", 2)
    assert chip.field("FLASH_ACR", "LATENCY", 3, switch) == 5 == chip.board.timing.wait_states
    assert [chip.field("FLASH_ACR", name) for name in ("ICEN", "DCEN", "PRFTEN")] == [1, 1, 0]
    assert [chip.field("RCC_CFGR", "HPRE", 4, when) for when in (switch, None)] == [8, 0]  # at half speed first
    assert 256 * 120e6 / chip.written("LPUART1_BRR")[-1] == pytest.approx(115_200, rel=0.005)
    assert [chip.field("GPIOG_MODER", f"MODER{pin}", 2) for pin in (7, 8)] == [2, 2]
    assert (chip.field("GPIOG_AFRL", "AFRL7", 4), chip.field("GPIOG_AFRH", "AFRH8", 4)) == (8, 8)


@pytest.mark.parametrize("name", NORDIC)
def test_the_nrfs_uart(name):
    chip = Chip(name)
    chip.call("kl_board_start")
    assert chip.written("UART0_BAUDRATE") == [0x01D7E000]  # Nordic's Baud115200
    port, pin = divmod(chip.board.defines["RX_PIN"], 32)
    assert (0x5000_0700 + 0x300 * port + 4 * pin, 0b1100) in chip.writes  # an input, pulled up


@pytest.mark.parametrize("setting", [0x5A, 0x00], ids=["open", "locked"])
@pytest.mark.parametrize("name", ["microbit_v2", "nrf52840_dk"])
def test_an_nrf52s_debug_port_follows_its_uicr(name, setting):
    chip = Chip(name, UICR_APPROTECT=setting)
    chip.call("kl_board_start")
    assert (0x4000_0558, setting) in chip.writes  # APPROTECT.DISABLE, which is newer than pyOCD's descriptions


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_each_page_of_the_board_file_is_erased_by_its_own_number(name):
    is_l4 = name == "nucleo_l4r5zi"
    chip = Chip(name, **({"FLASH_OPTR": 0} if is_l4 else {}))  # one bank
    for number, (page, end) in enumerate(pairwise([*chip.board.flash.page_starts(), chip.board.flash.end])):
        assert chip.call("kl_board_erase", page) == end - page
        if name in NORDIC:
            assert (chip.written("NVMC_ERASEPAGE"), chip.written("NVMC_CONFIG")) == ([page], [2, 0])
            continue
        start = chip.first_write("FLASH_CR", "START" if is_l4 else "STRT")
        assert chip.field("FLASH_CR", "PER" if is_l4 else "SER", 1, start)
        assert chip.field("FLASH_CR", *(("PNB", 9) if is_l4 else ("SNB", 4)), start) == number  # the ninth is the bank
        assert (chip.written("FLASH_KEYR"), chip.field("FLASH_CR", "LOCK")) == ([0x45670123, 0xCDEF89AB], 1)


@pytest.mark.parametrize(
    ("defines", "banks", "erased_bytes", "numbers"),
    [({"PAGE_BYTES": 8192}, 2, 8192, [258, 259]), ({}, 2, 4096, [258]), ({}, 1, 0, [])],
)
def test_an_stm32l4_erases_no_more_and_no_less_than_a_page_of_its_board_file(defines, banks, erased_bytes, numbers):
    chip = Chip("nucleo_l4r5zi", {"defines": defines}, FLASH_OPTR=(banks - 1) << 22)
    assert chip.call("kl_board_erase", chip.board.flash.start + 258 * 4096) == erased_bytes
    assert [value >> 3 & 511 for value in chip.written("FLASH_CR") if value & 1 << 16] == numbers


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_eight_bytes_are_programmed(name):
    chip = Chip(name)
    to, words = chip.board.flash.end - 64, chip.board.ram.end - 8
    chip.core.mem_write(words, b"8 bytes.")
    chip.call("kl_board_program", to, words)
    assert chip.core.mem_read(to - 1, 10) == b"\08 bytes.\0"
    if name in NORDIC:
        assert chip.written("NVMC_CONFIG") == [1, 0]
    else:
        assert chip.first_write("FLASH_CR", "PG") > 0
        assert chip.field("FLASH_CR", "LOCK")

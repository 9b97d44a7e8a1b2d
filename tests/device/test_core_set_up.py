"""What the firmware asks of the core itself, seen through registers that only remember."""

import msgspec
import pytest

import kernlet
from kernlet import DeviceError
from kernlet.device.boards import find_board
from kernlet.device.build_cache import generated_file
from kernlet.device.firmware import BuildOptions, build_firmware
from support.cores import open_core
from support.links import adder
from support.models import ModelBuilder
from support.needs import need_module

CCR, DEMCR, DWT_CTRL, DWT_LAR = 0xE000ED14, 0xE000EDFC, 0xE0001000, 0xE0001FB0


def system_writes(board, function, registers):
    """Runs until the function returns or calls kl_main."""
    need_module("unicorn")
    import unicorn
    from unicorn import arm_const as arm

    code, writes = build_firmware(kernlet.compile(adder(), cpu=board.cpu), board, BuildOptions()).code, []
    core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, arm.UC_CPU_ARM_CORTEX_M33)
    core.ctl_set_tcg_buffer_size(16 << 20)
    for memory in (board.flash, board.ram):
        core.mem_map(memory.start, memory.bytes)
    for address, data in code.contents.items():
        core.mem_write(address, data)

    def read(_core, offset, _size, base):
        return registers.get(base + offset, 0)

    def write(_core, offset, _size, value, base):
        writes.append((base + offset, value))

    core.mmio_map(0xE000_0000, 0x10_0000, read, 0xE000_0000, write, 0xE000_0000)
    core.reg_write(arm.UC_ARM_REG_SP, code.symbols["kl_stack_top"])
    core.reg_write(arm.UC_ARM_REG_LR, code.symbols["kl_main"])
    core.emu_start(code.symbols[function], code.symbols["kl_main"] - 1, count=1000)
    return writes


def test_the_cycle_counter_is_unlocked_and_started_again_after_a_debugger_has_left():
    """pyOCD clears DEMCR as it disconnects, which is after the firmware has started."""
    board = msgspec.structs.replace(find_board("nrf52840_dk"), cpu="cortex-m7")
    writes = system_writes(board, "kl_board_ticks", {DEMCR: 0, DWT_CTRL: 0x4000_0000})
    assert writes == [(DEMCR, 1 << 24), (DWT_LAR, 0xC5ACCE55), (DWT_CTRL, 0x4000_0001)]


@pytest.mark.parametrize(("board", "written"), [("mps3_an547", 0x201 | 1 << 19), ("mps2_an505", None)])
def test_a_core_with_helium_gets_its_loop_cache(board, written):
    assert dict(system_writes(find_board(board), "kl_reset", {CCR: 0x201})).get(CCR) == written


def test_the_armv6m_copy_calls_its_twin_on_a_stack_that_is_aligned_to_8():
    text = b"""
        .syntax unified
        .thumb
        .global kl_copy_runs_portable
        .type kl_copy_runs_portable, %function
    kl_copy_runs_portable:
        mov r0, sp
        lsls r0, #29
        bne 1f
        udf #0
    1:  bx lr
    """
    model = ModelBuilder()
    model.add("SLICE", [model.input([9, 31], "int8"), [1, 1], [7, 27]])
    image = kernlet.compile(model.finish(), cpu="cortex-m0plus")
    faults_if_aligned = (generated_file("twin.S", text),)
    with open_core(image, "cortex-m0plus", "gcc", extra_sources=faults_if_aligned) as device:
        device.begin()
        with pytest.raises(DeviceError, match="faulted in step 0"):
            device.run_until(1)

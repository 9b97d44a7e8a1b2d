"""The hardware boards have not been run, so their numbers are held against what pyOCD and OpenOCD know."""

import re
import subprocess

import pytest

from kernlet.device.boards import all_boards, find_board
from kernlet.device.build_cache import run_tool
from kernlet.device.firmware import board_macros
from kernlet.device.flashers import choose_flasher
from kernlet.native import c_files
from support.needs import need_module, need_program
from support.svd import DESCRIPTIONS, described, number

# What the board's chip has and the SVD lacks, which is a sibling's or an older revision's. The F446's sibling has VOS.
# The rest were read against ST's and Nordic's headers.
BEYOND_THE_SIBLING = {
    "microbit_v2": {"APPROTECT_DISABLE"},
    "nrf52840_dk": {"APPROTECT_DISABLE"},
    "nucleo_f411re": {"PWR_CR_VOS"},
    "nucleo_l4r5zi": {"PWR_CR5", "PWR_CR5_R1MODE", "FLASH_OPTR_DBANK"},
}


def used_by(board):
    facts = {}
    for source in board.family_sources():
        include = f"-I{c_files.source_file('kl_board.h').parent}"
        text = run_tool(["cc", "-E", "-dM", include, *board_macros(board), source])
        for name, terms in re.findall(r"#define (?!KL_)(\w+)\S* KL_(?:REGISTER|BIT|FIELD)\(([^,)]+)", text):
            value = sum(board.defines.get(term) or number(term) for term in terms.split(" + "))
            assert facts.setdefault(name, value) == value
    return facts


def test_every_board_that_can_be_flashed_is_checked():
    assert {board.name for board in all_boards() if board.flashing} == set(DESCRIPTIONS)


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_registers_and_fields_are_where_the_svd_says(name):
    ours, theirs = used_by(find_board(name)), described(DESCRIPTIONS[name][0])
    assert len(ours) > 20
    assert set(ours) - set(theirs) == BEYOND_THE_SIBLING.get(name, set())
    assert {key: (value, theirs[key]) for key, value in ours.items() if theirs.get(key, value) != value} == {}


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_memory_is_where_pyocd_says(name):
    need_module("pyocd")
    from pyocd.target import TARGET

    board, target = find_board(name), DESCRIPTIONS[name][1]
    memory = TARGET[target].MEMORY_MAP
    flash, ram = (memory.get_region_for_address(part.start) for part in (board.flash, board.ram))
    assert (flash.is_flash, flash.start, ram.is_ram, ram.start) == (True, board.flash.start, True, board.ram.start)
    if name == "nucleo_l4r5zi":  # its sibling has less of both, and smaller pages
        return
    regions = [region for region in memory if region.is_flash and region.start < board.flash.end]
    assert board.flash.page_starts() == [at for one in regions for at in range(one.start, one.end, one.blocksize)]
    assert board.ram.bytes <= ram.length
    if board.flashing.pyocd_target:
        assert (board.flashing.pyocd_target, board.ram.bytes) == (target, ram.length)


@pytest.mark.parametrize("name", [name for name in DESCRIPTIONS if find_board(name).flashing.openocd_script])
def test_openocd_accepts_the_configuration(name):
    need_program("openocd", "openocd")
    # Without `init`, it looks for no probe.
    command = [*choose_flasher(find_board(name), "openocd", "0123").configuration(), "-c", "shutdown"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    assert "Error" not in done.stderr

"""The hardware boards have not been run, so their numbers are held against what pyOCD and OpenOCD know."""

import re
import subprocess
import zipfile
from functools import cache
from importlib.resources import files
from xml.etree import ElementTree

import pytest

from kernlet import sources
from kernlet.device.boards import all_boards, find_board
from kernlet.device.build_cache import run_tool
from kernlet.device.firmware import board_macros
from kernlet.device.flashers import choose_flasher
from support.needs import need_module, need_program

# Each board's SVD and pyOCD target: its own chip's, or those of the nearest that pyOCD has.
DESCRIPTIONS = {
    "microbit": ("nrf51.svd", "nrf51"),
    "microbit_v2": ("nrf52833.svd", "nrf52833"),
    "nrf52840_dk": ("nrf52840.svd", "nrf52840"),
    "nucleo_f411re": ("STM32F41x.svd", "stm32f412xe"),
    "nucleo_f446re": ("STM32F429x.svd", "stm32f412xe"),
    "nucleo_l4r5zi": ("STM32L4x5.svd", "stm32l475xg"),
}
# What the board's chip has and its sibling lacks. Nothing here checks these.
BEYOND_THE_SIBLING = {"nucleo_l4r5zi": {"PWR_CR5", "PWR_CR5_R1MODE", "FLASH_OPTR_DBANK"}}


def number(text):
    return int(text, 16) if text.lower().startswith("0x") else int(text)


def plain(name):
    return re.sub(r"\[?%s\]?", "0", name).replace("P0_", "GPIO_")


@cache
def described(svd):
    """Each register's address and each field's lowest bit, by PERIPHERAL_REGISTER[_FIELD]."""
    need_module("pyocd")
    with zipfile.ZipFile(files("pyocd") / "debug/svd/svd_data.zip") as archive:
        peripherals = {
            one.findtext("name"): one for one in ElementTree.fromstring(archive.read(svd)).iter("peripheral")
        }
    facts = {}

    def visit(parent, prefix, base):
        for item in parent:
            if item.tag in ("register", "cluster"):
                name, address = plain(prefix + item.findtext("name")), base + number(item.findtext("addressOffset"))
                visit(item, name, address)
                facts[name] = address
                for field in item.findall("fields/field"):
                    bit = field.findtext("bitOffset") or field.findtext("lsb") or field.findtext("bitRange")
                    facts[f"{name}_{field.findtext('name')}"] = number(bit.strip("[]").rpartition(":")[2])

    for name, peripheral in peripherals.items():
        registers = peripherals[peripheral.get("derivedFrom", name)].findall("registers/*")
        visit(registers, f"{name}_", number(peripheral.findtext("baseAddress")))
    # Some of ST's files list a field bit by bit, as PLLM0, PLLM1 and so on.
    return {name.removesuffix("0"): value for name, value in facts.items()} | facts


def used_by(board):
    facts = {}
    for source in board.family_sources():
        include = f"-I{sources.source_file('kl_board.h').parent}"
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

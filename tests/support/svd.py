"""The descriptions of chips that pyOCD ships."""

import re
import zipfile
from functools import cache
from importlib.resources import files
from xml.etree import ElementTree

from support.needs import need_module

# Each board's SVD and pyOCD target: its own chip's, or those of the nearest that pyOCD has.
DESCRIPTIONS = {
    "microbit": ("nrf51.svd", "nrf51"),
    "microbit_v2": ("nrf52833.svd", "nrf52833"),
    "nrf52840_dk": ("nrf52840.svd", "nrf52840"),
    "nucleo_f411re": ("STM32F41x.svd", "stm32f412xe"),
    "nucleo_f446re": ("STM32F429x.svd", "stm32f412xe"),
    "nucleo_l4r5zi": ("STM32L4x5.svd", "stm32l475xg"),
}


def number(text):
    return int(text, 16) if text.lower().startswith("0x") else int(text)


def plain(name):
    return re.sub(r"\[?%s\]?", "0", name).replace("P0_", "GPIO_")


@cache
def described(svd):
    """Each register's address and each field's lowest bit, by PERIPHERAL_REGISTER[_FIELD], and its value `at reset`."""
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
                facts[f"{name} at reset"] = number(item.findtext("resetValue", "0"))
                for field in item.findall("fields/field"):
                    bit = field.findtext("bitOffset") or field.findtext("lsb") or field.findtext("bitRange")
                    facts[f"{name}_{field.findtext('name')}"] = number(bit.strip("[]").rpartition(":")[2])

    for name, peripheral in peripherals.items():
        registers = peripherals[peripheral.get("derivedFrom", name)].findall("registers/*")
        visit(registers, f"{name}_", number(peripheral.findtext("baseAddress")))
    # Some of ST's files list a field bit by bit, as PLLM0, PLLM1 and so on.
    return {name.removesuffix("0"): value for name, value in facts.items()} | facts

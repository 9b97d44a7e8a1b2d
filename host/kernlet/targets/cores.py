"""The cores that a model can be compiled for."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from kernlet.errors import UsageError
from kernlet.targets.architectures import CORTEX_M, RISCV32
from kernlet.targets.flash import SLOW_FLASH
from kernlet.targets.instructions import CORTEX_M0, CORTEX_M0PLUS, CORTEX_M4
from kernlet.targets.target import Target, Tools

DEFAULT_CPU = "cortex-m4"
GENERIC_CPU = "generic"

# An FPU is single-precision, which is all that the runtime uses.
_CORES = (
    Target(
        "cortex-m0",
        isas=("armv6m",),
        prices="cortex-m0plus",
        tools=Tools(
            CORTEX_M, "-mthumb -mcpu=cortex-m0", "thumb-freestanding-eabi", "cortex_m0", "UC_CPU_ARM_CORTEX_M0"
        ),
        pipeline=CORTEX_M0,
        platformio=("cpu=cortex-m0",),
    ),
    Target(
        "cortex-m0plus",
        isas=("armv6m",),
        prices="cortex-m0plus",
        tools=Tools(
            CORTEX_M, "-mthumb -mcpu=cortex-m0plus", "thumb-freestanding-eabi", "cortex_m0plus", "UC_CPU_ARM_CORTEX_M0"
        ),
        pipeline=CORTEX_M0PLUS,
        platformio=("cpu=cortex-m0plus",),
        build_condition="KL_ONLY_ARMV6M",
    ),
    Target(
        "cortex-m3",
        isas=("armv6m",),
        prices="cortex-m3",
        tools=Tools(
            CORTEX_M, "-mthumb -mcpu=cortex-m3", "thumb-freestanding-eabi", "cortex_m3", "UC_CPU_ARM_CORTEX_M3"
        ),
        platformio=("cpu=cortex-m3",),
        build_condition="KL_HAS_ARMV6M && !KL_ONLY_ARMV6M",
    ),
    Target(
        "cortex-m4",
        isas=("dsp", "vfp"),
        prices="cortex-m4",
        spare_flash_bytes=64 * 1024,
        tools=Tools(
            CORTEX_M,
            "-mthumb -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
            "thumb-freestanding-eabihf",
            "cortex_m4+vfp4d16sp",
            "UC_CPU_ARM_CORTEX_M4",
        ),
        flash=SLOW_FLASH,
        pipeline=CORTEX_M4,
        platformio=("cpu=cortex-m4",),
        build_condition="KL_HAS_DSP && !KL_HAS_HELIUM",
    ),
    Target(
        "cortex-m7",
        isas=("dsp", "vfp"),
        prices="cortex-m4",
        spare_flash_bytes=64 * 1024,
        tools=Tools(
            CORTEX_M,
            "-mthumb -mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            "thumb-freestanding-eabihf",
            "cortex_m7+fp_armv8d16sp",
            "UC_CPU_ARM_CORTEX_M7",
        ),
        platformio=("cpu=cortex-m7",),
    ),
    Target(
        "cortex-m23",
        isas=("armv6m",),
        prices="cortex-m0plus",
        # Neither emulator has it, and a Cortex-M33 runs all of its instructions.
        tools=Tools(
            CORTEX_M, "-mthumb -mcpu=cortex-m23", "thumb-freestanding-eabi", "cortex_m23", "UC_CPU_ARM_CORTEX_M33"
        ),
        platformio=("cpu=cortex-m23",),
    ),
    Target(
        "cortex-m33",
        isas=("dsp", "vfp"),
        prices="cortex-m4",
        spare_flash_bytes=64 * 1024,
        tools=Tools(
            CORTEX_M,
            "-mthumb -mcpu=cortex-m33 -mfloat-abi=hard -mfpu=fpv5-sp-d16",
            "thumb-freestanding-eabihf",
            "cortex_m33+dsp+fp_armv8d16sp",
            "UC_CPU_ARM_CORTEX_M33",
        ),
        flash=SLOW_FLASH,
        platformio=("cpu=cortex-m33",),
    ),
    Target(
        "cortex-m55",
        isas=("helium", "dsp", "vfp"),
        prices="cortex-m55",
        tools=Tools(
            CORTEX_M, "-mthumb -mcpu=cortex-m55 -mfloat-abi=hard", "thumb-freestanding-eabihf", "cortex_m55+mve_fp"
        ),
        platformio=("cpu=cortex-m55",),
        build_condition="KL_HAS_HELIUM",
    ),
    Target(
        "cortex-m85",
        isas=("helium", "dsp", "vfp"),
        prices="cortex-m55",
        # GCC 12 does not know it by name, and it runs all of a Cortex-M55's instructions.
        tools=Tools(
            CORTEX_M, "-mthumb -mcpu=cortex-m55 -mfloat-abi=hard", "thumb-freestanding-eabihf", "cortex_m85+mve_fp"
        ),
        platformio=("cpu=cortex-m85",),
    ),
    Target(
        "rv32imc",
        isas=("rv32",),
        prices="rv32imc",
        tools=Tools(
            RISCV32,
            "-march=rv32imc -mabi=ilp32",
            "riscv32-freestanding-none",
            "generic_rv32+m+c+relax",
            "UC_CPU_RISCV32_BASE32",
        ),
        platformio=("march=rv32im*", "mcu=esp32[chp]*"),
        build_condition="KL_HAS_RV32",
    ),
    Target(
        "xtensa",
        isas=(),
        prices="generic",
        platformio=("mcu=esp32", "mcu=esp32s[23]", "mcu=esp8266"),
        build_condition="defined(__XTENSA__)",
    ),
    Target(GENERIC_CPU, isas=(), prices="generic"),
)
TARGETS = {target.name: target for target in _CORES}


def find_target(name: str) -> Target:
    if name not in TARGETS:
        raise UsageError(f"there is no CPU named {name!r}; choose from {', '.join(TARGETS)}")
    return TARGETS[name]


def platformio_target(facts: Iterable[str]) -> Target:
    """From the KEY=VALUE facts of a PlatformIO board. A core that no record describes gets the portable loops."""
    known = [fact.lower() for fact in facts]
    matches = (
        target
        for target in TARGETS.values()
        if any(fnmatchcase(fact, pattern) for fact in known for pattern in target.platformio)
    )
    return next(matches, TARGETS[GENERIC_CPU])

"""Two exports in one firmware, on QEMU's Cortex-M0, which faults on any unaligned word."""

import subprocess

import numpy as np

import kernlet
from kernlet.device.toolchains import find_toolchain
from support.examples import DIGITS, DIGITS_CIRCLE, digit_images
from support.needs import need_program
from support.sanitizer import STRICT

SCRIPT = """SECTIONS {
    .text 0 : { KEEP(*(.vectors)) *(.text* .rodata*) }
    .bss 0x20000000 : { *(.bss*) }
}"""
# It exits with the number of the line that failed.
APPLICATION = r"""
#include "quantized.h"
#include "real.h"
#include "samples.h"

#define EXPECT(condition) if (!(condition)) leave(__LINE__)
#define SET(name) __builtin_memcpy(name##_input(0), name##_given, sizeof name##_given)
#define HOLDS(name) are_equal(name##_output(0), name##_wanted, sizeof name##_wanted)

static void leave(uint32_t status) {
    const uint32_t block[] = {0x20026, status};
    __asm__ volatile("mov r1, %0\n movs r0, #0x20\n bkpt 0xAB" ::"h"(block) : "r0", "r1", "memory");
}

static bool are_equal(const uint8_t *left, const uint8_t *right, size_t bytes) {
    while (bytes && *left++ == *right++) bytes--;
    return !bytes;
}

static void fault(void) { leave(255); }

static void start(void) {
    static uint8_t arena[real_ARENA_BYTES + 8] __attribute__((aligned(8)));
    static uint8_t copy[real_PAYLOAD_BYTES + 8] __attribute__((aligned(8)));
    kl_model model;
    for (int shift = 1; shift < 8; shift++) {
        __builtin_memcpy(copy + shift, real_payload, real_PAYLOAD_BYTES);
        const kl_status status = kl_model_load(&model, copy + shift, sizeof copy, arena, sizeof arena, real_kernels);
        EXPECT(status == KL_ERROR_ALIGNMENT);
        EXPECT(real_init_in(arena + shift, real_ARENA_BYTES) == KL_ERROR_ALIGNMENT);
        EXPECT(real_invoke() == KL_ERROR_NOT_READY && kl_model_invoke(&model) == KL_ERROR_NOT_READY);
    }
    EXPECT(quantized_init() == KL_OK && real_init_in(arena, real_ARENA_BYTES) == KL_OK);
    SET(quantized), SET(real);
    EXPECT(quantized_invoke() == KL_OK && real_invoke() == KL_OK);
    EXPECT(HOLDS(quantized) && HOLDS(real));
    leave(0);
}

__attribute__((section(".vectors"), used))
static void (*const vectors[])(void) = {(void (*)(void))0x20004000, start, fault, fault};
"""


def test_two_models_run_side_by_side_and_unaligned_memory_gets_a_status(tmp_path):
    need_program("arm-none-eabi-gcc", "gcc-arm-none-eabi")
    need_program("qemu-system-arm", "qemu-system-arm")
    arrays = {}
    for name, model in (("quantized", DIGITS), ("real", DIGITS_CIRCLE)):
        simulator = kernlet.Simulator(kernlet.compile(model, cpu="cortex-m0"))
        kernlet.export(simulator.image, tmp_path, name)
        (given,) = simulator.prepare(np.reshape(digit_images()[0], simulator.inputs[0].shape))
        arrays |= {f"{name}_given": given, f"{name}_wanted": simulator.run(given)[0]}
    lines = (f"static const uint8_t {name}[] = {{{str(list(a.tobytes()))[1:-1]}}};\n" for name, a in arrays.items())
    for name, text in {"samples.h": "".join(lines), "main.c": APPLICATION, "m0.ld": SCRIPT}.items():
        (tmp_path / name).write_text(text)
    toolchain = find_toolchain("cortex-m0", "gcc")
    flags = [*toolchain.flags, *STRICT, "-O2", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections,-e0"]
    files = [*sorted(tmp_path.glob("*.[cS]")), "-nostartfiles", "-Tm0.ld"]
    subprocess.run([*toolchain.command, *flags, *files, "-o", "both.elf"], cwd=tmp_path, check=True)
    qemu = ["qemu-system-arm", "-machine", "microbit", "-display", "none", "-semihosting", "-kernel", "both.elf"]
    assert subprocess.run(qemu, cwd=tmp_path, timeout=120, check=False).returncode == 0

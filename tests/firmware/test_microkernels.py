"""Each tuned loop, on its own core, against its portable twin in the simulator."""

from functools import cache

import numpy as np
import pytest

import kernlet
from kernlet.native.c_files import tuned_isas
from kernlet.targets.cores import DEFAULT_CPU
from kernlet.verification.tolerance import EXACT, compare
from support.checks import samples_for
from support.cores import BUILDS, EVERY_BUILD, WITH_INTERRUPTS, open_core
from support.learning import take_a_step
from support.loop_cases.convolutions import EDGE_CASES, random_convolutions, ties
from support.loop_cases.dense import odd_factors, single_rows, single_rows_of_any_type
from support.loop_cases.depthwise import (
    PLANE_KERNELS,
    STRIP_KERNELS,
    every_strip,
    extreme_taps,
    few_outputs,
    random_depthwise,
)
from support.loop_cases.direct_layers import DIRECT_KERNELS, direct_layers
from support.loop_cases.elementwise import elementwise
from support.loop_cases.learning import dense_gradients, learning_layer
from support.loop_cases.movements import movements
from support.loop_cases.other_layers import other_layers, unpacked_layers
from support.loop_cases.panels import (
    every_epilogue,
    large_factors,
    matrix_products,
    narrow_layers,
    unsigned_layers,
    winograd_layers,
)
from support.loop_cases.recurrent import time_filters
from support.loop_cases.reductions import reductions
from support.loop_cases.signal import front_end_layers
from support.loop_coverage import LoopCoverage

# One process compiles the models for all of these tests.
pytestmark = pytest.mark.xdist_group("tuned loops")

OWN_ISAS = {"cortex-m0plus": ("armv6m",), "cortex-m4": ("dsp", "vfp"), "cortex-m55": ("helium",), "rv32imc": ("rv32",)}


def compiled(graphs, cpu, kernels=None):
    """One model that holds all the graphs side by side, its samples, and what the simulator makes of each."""
    graph, *others = graphs
    for other in others:
        graph.nodes += other.nodes
        graph.inputs += other.inputs
        graph.outputs += other.outputs
    image = kernlet.compile(graph, cpu=cpu, kernels=kernels)
    return image, [(sample, kernlet.Simulator(image).run(*sample)) for sample in samples_for(graph)]


def learning(graph):
    """As `compiled`, but each result is that of an inference after one training step on its sample."""
    simulator, results = kernlet.Simulator(kernlet.compile(graph, training={"loss": "mse"})), []
    for sample in samples_for(graph):
        simulator.reload()
        take_a_step(simulator, sample)
        results.append((sample, simulator.run(*sample)))
    return simulator.image, results


@cache
def cases_for_any_core():
    models = (
        [movements()],
        [reductions(), dense_gradients()],
        [elementwise(), other_layers(), time_filters(), front_end_layers()],
    )
    return [
        *(compiled(graphs, DEFAULT_CPU) for graphs in models),
        compiled([direct_layers()], DEFAULT_CPU, DIRECT_KERNELS),
        compiled([unpacked_layers()], DEFAULT_CPU, ["f32_convolution", "general_convolution"]),
    ]


@cache
def cases_for_the_dsp_extension():
    """The choice by cost would leave out some paths of each kernel."""
    panels = [random_convolutions(2, 20), every_epilogue(), large_factors(), unsigned_layers()]
    return [
        compiled(panels, DEFAULT_CPU, ["conv_8_panel"]),
        compiled([matrix_products()], DEFAULT_CPU, ["matmul_8_panel", "strided_copy", "copy"]),
        compiled([winograd_layers()], DEFAULT_CPU, ["conv_s8_winograd"]),
        compiled([narrow_layers()], DEFAULT_CPU, ["conv_s8_narrow"]),
        compiled([random_convolutions(3, 25)], DEFAULT_CPU, ["conv_s8_unpaired"]),
        learning(learning_layer()),  # these cores have the FPU too
    ]


@cache
def cases_for(cpu):
    """Only int8 layers with weights are laid out for a core."""
    if cpu in ("cortex-m7", "cortex-m33"):
        return cases_for("cortex-m4")
    convolutions = [random_convolutions(1, 60), *(case() for case in EDGE_CASES)]
    has_dsp = cpu == "cortex-m4"
    return [
        compiled(convolutions, cpu, ["conv_s8_paired", "conv_s8_unpaired", "general_convolution"] if has_dsp else None),
        *(cases_for_the_dsp_extension() if has_dsp else ()),
        compiled([random_depthwise(1, 80), few_outputs(), extreme_taps()], cpu, PLANE_KERNELS),
        compiled([every_strip()], cpu, STRIP_KERNELS),
        *(compiled([single_rows()], cpu, [kernel]) for kernel in ("dense_s8", "gemv_s8")),
        compiled([single_rows_of_any_type(), odd_factors()], cpu, ["gemv_general"]),
        *cases_for_any_core(),
    ]


def assert_gives(device, sample, expected):
    """Moves the arena whole, since there are hundreds of inputs and outputs."""
    image = device.image
    arena = bytearray(np.random.default_rng(0).bytes(image.arena_bytes))
    for offset, array in zip(image.input_offsets, sample, strict=True):
        arena[offset : offset + array.nbytes] = array.tobytes()
    device.write(0, bytes(arena))
    if image.options.training:
        device.reload()
        take_a_step(device, sample)
        device.write_inputs(sample)
    device.reset()
    device.call(0)
    arena = device.read(0, image.arena_bytes)
    for offset, info, wanted in zip(image.output_offsets, image.outputs, expected, strict=True):
        if arena[offset : offset + wanted.nbytes] != wanted.tobytes():
            difference = compare(np.frombuffer(arena, wanted.dtype, wanted.size, offset), wanted.ravel(), EXACT)
            assert not difference.wrong, f"{info.name} {info}: {difference}"


def test_every_instruction_set_has_a_core():
    assert sorted(isa for isas in OWN_ISAS.values() for isa in isas) == list(tuned_isas())


@pytest.mark.parametrize("cpu", OWN_ISAS)
def test_the_cases_run_every_instruction_of_every_loop(cpu, tmp_path):
    coverage = LoopCoverage(cpu, OWN_ISAS[cpu], tmp_path / "qemu.log")
    for image, results in cases_for(cpu):
        with open_core(image, cpu, "gcc", emulator="qemu", qemu_arguments=coverage.qemu_arguments) as device:
            for sample, expected in results:
                assert_gives(device, sample, expected)
        coverage.add(device.firmware)
    assert not (missed := coverage.missed()), "\n".join(missed)


@pytest.mark.parametrize("cpu", ["cortex-m4", "rv32imc"])
def test_the_coverage_notices_what_is_left_out(cpu, tmp_path):
    coverage = LoopCoverage(cpu, OWN_ISAS[cpu], tmp_path / "qemu.log")
    image, results = compiled([ties()], cpu)
    with open_core(image, cpu, "gcc", emulator="qemu", qemu_arguments=coverage.qemu_arguments) as device:
        assert_gives(device, *results[0])
    coverage.add(device.firmware)
    missed = coverage.missed()
    assert f"kl_add_s8_row_{OWN_ISAS[cpu][0]}" in missed
    assert any(line.startswith("kl_gemm_s8_") and "+0x" in line for line in missed)


def assert_build_gives_the_same_bytes(cpu, **build):
    """On a random sample, and on one that mixes both extremes. Returns the names of what the firmwares linked."""
    symbols = set()
    for image, results in cases_for(cpu):
        with open_core(image, cpu, **build) as device:
            for sample, expected in (results[0], results[3]):
                assert_gives(device, sample, expected)
        symbols.update(device.firmware.code.symbols)
    return symbols


def assert_has_its_own_loops(symbols, isas):
    assert all(any(name.endswith(isa) for name in symbols) for isa in isas)


# The test of coverage has GCC at -O2, but in QEMU, which lets a RISC-V's unaligned accesses pass.
USUAL_BUILDS = [*((cpu, "clang", "-O2") for cpu in OWN_ISAS), ("rv32imc", "gcc", "-O2")]
ALL_BUILDS = [(cpu, *build.values()) for cpu in OWN_ISAS for build in BUILDS]


@pytest.mark.parametrize(("cpu", "compiler", "level"), ALL_BUILDS if EVERY_BUILD else USUAL_BUILDS)
def test_every_build_gives_the_same_bytes(cpu, compiler, level):
    symbols = assert_build_gives_the_same_bytes(cpu, compiler=compiler, level=level)
    assert_has_its_own_loops(symbols, OWN_ISAS[cpu])


@pytest.mark.parametrize(
    ("cpu", "compiler", "level", "flags", "isas"),
    [
        ("cortex-m0plus", "gcc", "-Os", "", ("armv6m",)),
        ("cortex-m4", "gcc", "-Ofast", "-fsingle-precision-constant", ("dsp", "vfp")),
        ("cortex-m4", "gcc", "-O0", "-mno-unaligned-access", ("armv6m", "vfp")),
        ("cortex-m55", "clang", "-Os", "-ffp-contract=fast", ("helium", "dsp", "vfp")),
        ("rv32imc", "gcc", "-O2", "", ("rv32",)),
    ],
)
def test_interrupts_and_other_peoples_flags_change_no_byte(cpu, compiler, level, flags, isas):
    symbols, interrupts = set(), 0
    # Code at -O0 runs far more instructions, so it gets a slower timer.
    build = WITH_INTERRUPTS | ({"qemu_arguments": ("-icount", "shift=0")} if level == "-O0" else {})
    for image, results in cases_for(cpu):
        with open_core(image, cpu, compiler, level, flags=flags.split(), isas=isas, **build) as device:
            assert_gives(device, *results[0])
            symbols.update(found := device.firmware.code.symbols)
            interrupts += int.from_bytes(device.peek(found["interrupts_taken"], 4), "little")
    assert_has_its_own_loops(symbols, isas)
    assert interrupts > 1000


@pytest.mark.parametrize("cpu", ["cortex-m7", "cortex-m33"])
def test_larger_cores_use_the_dsp_loops(cpu):
    symbols = assert_build_gives_the_same_bytes(cpu)
    assert {
        "kl_gemm_s8_2x4_paired_dsp",
        "kl_depthwise_s16_3x3_dsp",
        "kl_gemv_s8_paired_dsp",
        "kl_gemm_f32_tile_vfp",
    } <= symbols


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_m3_mixes_armv6m_loops_with_c(compiler):
    """It has wider encodings too, and an assembler that chose one would upset a computed jump."""
    symbols = assert_build_gives_the_same_bytes("cortex-m3", compiler=compiler)
    assert {
        "kl_gemm_s8_4x4_armv6m",
        "kl_copy_runs_armv6m",
        "kl_gemv_s8_paired_portable",
        "kl_depthwise_s16_3x3_portable",
    } <= symbols

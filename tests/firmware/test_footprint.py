"""What a linked runtime with every kernel needs from the rest of a firmware, on every core."""

import subprocess
from functools import cache

import pytest

import kernlet
from kernlet.device.build_cache import generated_file
from kernlet.native import c_files
from support.checks import assert_verified, samples_for
from support.cores import BOARD_OF_CORE, EVERY_BUILD, open_core
from support.examples import DIGITS, digit_images
from support.guarded import link_bare, whole_runtime
from support.needs import need_gcc
from support.networks import Network
from support.stack import StackAnalysis

STACK_BOUND = 1024
# Each of the other cores runs the same loops as one of these.
CORES = BOARD_OF_CORE if EVERY_BUILD else ("cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m55", "rv32imc")
each_core = pytest.mark.parametrize("cpu", [pytest.param(cpu, marks=pytest.mark.xdist_group(cpu)) for cpu in CORES])


def link_for_analysis(cpu, files):
    return link_bare(cpu, files, "-Wl,--emit-relocs,--entry=0,--strip-debug")


@cache
def runtime(cpu):
    return link_for_analysis(cpu, whole_runtime(cpu))


def stack_bounds(cpu):
    """For each kernel, the most stack that a call into the runtime takes when the kernel is in its table."""
    analysis = StackAnalysis(runtime(cpu), need_gcc(cpu))
    entries = ("kl_model_load", "kl_model_invoke", "kl_model_reset")
    through = {k: max(analysis.depth(f"kl_{k}_{part}") for part in ("run", "check")) for k in c_files.kernel_names()}
    return {kernel: max(analysis.depth(entry, depth) for entry in entries) for kernel, depth in through.items()}


@each_core
def test_there_is_no_heap_and_no_global_state(cpu):
    listing = subprocess.run(
        [f"{need_gcc(cpu)}nm", "--size-sort", runtime(cpu)], capture_output=True, text=True, check=True
    )
    symbols = [line.split()[1:] for line in listing.stdout.splitlines()]
    assert [name for kind, name in symbols if kind in "bBdDsSgGC" or "alloc" in name or "sbrk" in name] == []
    shared = {name for kind, name in symbols if kind in "WV"}
    assert {f"kl_{kernel}_run" for kernel in c_files.kernel_names()} <= shared
    assert [name for kind, name in symbols if name.startswith("kl_") and kind in "TR"] == [], "these lack KL_SHARED"


@each_core
def test_the_stack_is_bounded(cpu):
    need_gcc(cpu)
    bounds = stack_bounds(cpu)
    assert {kernel: depth for kernel, depth in bounds.items() if depth > STACK_BOUND} == {}
    image = kernlet.compile(DIGITS, cpu=cpu)
    with open_core(image, cpu, "gcc") as device:
        device.run(digit_images()[0])
    assert 0 < device.stack_bytes <= max(bounds[kernel] for kernel in image.kernels)


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"])
def test_the_stack_does_not_grow_with_a_layer(cpu):
    net = Network()
    image = kernlet.compile(net.finish(net.conv(net.image(1, 2, 256, "int8"), 1001, 1)), cpu=cpu)
    with open_core(image, cpu, "gcc") as device:
        assert_verified(image, samples_for(image)[:1], {cpu: device})
    assert 0 < device.stack_bytes <= STACK_BOUND


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4", "rv32imc"])
def test_the_analysis_follows_calls_and_pointers(cpu):
    tools = need_gcc(cpu)
    text = """
        #define FRAME(name, bytes, call) \
            __attribute__((noipa)) void name(int n) { volatile char a[bytes]; a[n] = 1; call; a[0] = a[n]; }
        FRAME(leaf, 400, (void)0) FRAME(small, 40, (void)0) FRAME(middle, 200, leaf(n))
        void (*const table[])(int) = {small, middle};
        FRAME(top, 100, table[n](n)) FRAME(apart, 480, (void)0) void (*const elsewhere)(int) = apart;
    """
    assert (
        700
        <= StackAnalysis(link_for_analysis(cpu, [generated_file("frames.c", text.encode())]), tools).depth("top")
        <= 800
    )

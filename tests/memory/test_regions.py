"""Dividing the arena among RAM banks, and keeping the state apart."""

import json
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

import kernlet
from kernlet.compiler import compile_graph
from kernlet.image.payload import write_payload
from kernlet.ir.program import Access, Program, Step
from kernlet.lowering.selection import Selector
from kernlet.memory.checker import UnsoundPlanError, check_plan
from kernlet.memory.placement import plan_arena
from kernlet.memory.regions import plan_regions
from kernlet.native import KERNEL_IDS, aligned_bytes, ffi, lib
from support.checks import assert_correct, assert_same, samples_for
from support.examples import DIGITS
from support.links import accumulator, adder
from support.models import ModelBuilder
from support.networks import Network
from support.programs import copy, region, scattered
from support.recurrent import lstm_model, svdf_model
from support.sanitizer import run_sanitized

FIXTURES = Path(__file__).parents[1] / "image/fixtures"


def placed(program, capacities, *regions):
    """The number of the bank in which each region lies."""
    plan = plan_regions(program, capacities, separate_state=False)
    check_plan(program, plan)
    assert all(size <= capacity for size, capacity in zip(plan.region_bytes, capacities, strict=True))
    return [sum(plan.offsets[each.home] >= stop for stop in accumulate(plan.region_bytes)) for each in regions]


def one_step(x, y, scratch, macs):
    fields = {
        "x": Access(x, True, False),
        "y": Access(y, False, True),
        "s": Access(scratch, False, True, is_scratch=True),
    }
    return Program([Step("work", fields, (), macs)], 0, 0, [(None, x)], [(None, y)], [])


def test_the_busiest_buffer_gets_the_fastest_bank():
    x, y, scratch = region(64), region(64), region(64)
    assert placed(one_step(x, y, scratch, macs=9999), [64, 128], x, y, scratch) == [1, 1, 0]
    assert placed(one_step(x, y, scratch, macs=9999), [999, 128], x, y, scratch) == [0, 0, 0]


def test_it_gives_the_fastest_bank_up_if_only_that_holds_a_large_buffer():
    x, y, scratch = region(200), region(64), region(64)
    assert placed(one_step(x, y, scratch, macs=9999), [200, 128], x, y, scratch) == [0, 1, 1]
    assert plan_regions(one_step(x, y, scratch, macs=9999), [199, 199], separate_state=False) is None


def residual_network():
    net = Network()
    return net.finish(net.residual(net.conv(net.image(8, 8, 4), 8)))


def test_a_model_fits_regions_of_which_none_would_hold_it():
    whole = kernlet.compile(residual_network()).arena_bytes
    capacities = {"fast": whole // 2, "slow": whole * 3 // 4, "spare": 7}
    image = assert_correct(residual_network(), regions=capacities)
    assert list(image.regions) == list(capacities)
    assert image.regions["spare"] == 0 < image.regions["fast"] <= whole // 2 < image.regions["slow"] <= whole * 3 // 4


@pytest.mark.parametrize("fast", [8, 200, 600, 1500])
def test_a_model_that_fits_one_region_fits_whatever_comes_before_it(fast):
    whole = kernlet.compile(DIGITS).arena_bytes
    image = kernlet.compile(DIGITS, regions={"fast": fast, "slow": whole + 7})
    assert image.options.spends_memory
    assert image.regions["fast"] <= fast


STATEFUL = {
    "variable": accumulator,
    "lstm": lambda: lstm_model("int8", (1, 3, 5), 4),
    "svdf": lambda: svdf_model("int8", 1, 6, 5, 2, 4),
}


@pytest.mark.parametrize("regions", [None, {"fast": 32, "slow": 4096}], ids=["one", "banks"])
@pytest.mark.parametrize("make", STATEFUL.values(), ids=STATEFUL)
def test_a_separate_state_is_all_that_an_invocation_needs_from_the_last(make, regions, rng):
    image = assert_correct(make(), separate_state=True, regions=regions)
    scratch_bytes = image.arena_bytes - image.regions["state"]
    assert 0 < scratch_bytes < image.arena_bytes
    shared, alone = kernlet.Simulator(image), kernlet.Simulator(make())
    for sample in samples_for(image):
        for start, size in zip(accumulate(image.region_bytes[:-1], initial=0), image.region_bytes[:-1], strict=False):
            shared.write(start, rng.bytes(size))
        assert_same(shared.run(*sample), alone.run(*sample))


def test_a_model_without_state_needs_no_new_format():
    image = kernlet.compile(adder(), separate_state=True)
    assert image.payload == kernlet.compile(adder()).payload
    assert image.regions == {"scratch": image.arena_bytes, "state": 0}


def test_kernels_run_and_are_bounded_with_their_operands_in_different_regions():
    """Each region is an allocation of its own under ASan, and the steps are forged."""
    kernels = set()
    for path in sorted(FIXTURES.glob("format*/*/*.kimg")):
        image, arrays = scattered(kernlet.load(path)), np.load(path.with_suffix(".npz"))
        sample = [arrays[f"in{index}"][0] for index in range(len(image.inputs))]
        assert_same(run_sanitized(image, [sample], forgeries=100)[0], kernlet.Simulator(image).run(*sample))
        kernels.update(image.kernels)
    assert len(kernels) > 0.95 * len(KERNEL_IDS)  # compiling a fixture again may choose another of its kernels


def check_status(payload):
    memory = aligned_bytes(len(payload))
    memory[:] = np.frombuffer(payload, np.uint8)
    return lib.kl_payload_check(ffi.from_buffer(memory), len(memory), 1 << 20, lib.kl_all_kernels, ffi.NULL)


def test_the_loader_and_the_checker_refuse_a_buffer_that_crosses_into_the_next_region():
    program = Program([copy(region(16, is_state=True), region(16, is_state=True))], 0, 0, [], [], [])
    sound, unsound = (replace(plan_arena(program), region_bytes=sizes) for sizes in ((16, 16), (8, 24)))
    assert check_status(write_payload(program, sound, ())[0]) == lib.KL_OK
    assert check_status(write_payload(program, unsound, ())[0]) == lib.KL_ERROR_MALFORMED
    with pytest.raises(UnsoundPlanError, match="reaches from one region into the next"):
        check_plan(program, unsound)


def test_the_loader_refuses_a_walk_backwards_out_of_a_region():
    model = ModelBuilder()
    model.add("REVERSE_V2", [model.add("NEG", [model.input((8, 2))]), [0]])
    image = kernlet.compile(model.finish())
    program = compile_graph(model.finish(), image.source, image.options, Selector())[1]
    program = replace(program, steps=program.steps[1:], inputs=[], outputs=[], products=[])
    plan = plan_arena(program)
    statuses = {
        cut: check_status(write_payload(program, replace(plan, region_bytes=(cut, 128 - cut)), ())[0])
        for cut in (32, 64, 96)
    }
    assert statuses == {32: lib.KL_ERROR_MALFORMED, 64: lib.KL_OK, 96: lib.KL_ERROR_MALFORMED}


def test_the_commands_take_regions_and_a_kimg_keeps_them(cli):
    done = cli("compile", DIGITS, "--region", "dtcm=1K", "--region", " axi = 64 KB", "-o", "a.kimg")
    regions = json.loads(cli("inspect", "a.kimg", "--json").out)["regions"]
    assert f"bytes (dtcm {regions['dtcm']:,}, axi {regions['axi']:,})" in done.out
    assert kernlet.load("a.kimg").options.regions == (("dtcm", 1024), ("axi", 65536))
    assert kernlet.compile("a.kimg", regions={"axi": 65536, "dtcm": 1024}).regions["dtcm"] == 0


@pytest.mark.parametrize(
    ("regions", "cause"),
    [
        (["64K"], "takes a name and a size, such as dtcm=64K, not '64K'"),
        (["a=lots"], "--region takes bytes, or K or M"),
        (["a=0"], "the region a must have some bytes"),
        (["a=1K", "a=2K"], "--region names a twice"),
        (["a=1K", "A=2K"], "cannot be named A: that is taken by the region a"),
        (["State=1K"], "that is taken by --separate-state"),
        (["a*/b=1K"], "a region's name goes into C"),
        ([f"r{index}=1K" for index in range(8)], "up to 7 regions, not 8"),
        (["a=256", "b=256"], "does not fit the regions a=256, b=256"),
    ],
)
def test_bad_regions_are_refused(cli, regions, cause):
    done = cli("compile", DIGITS, *(f"--region={region}" for region in regions), "-o", "a.kimg")
    assert (done.status, cause in " ".join(done.err.split()), Path("a.kimg").exists()) == (2, True, False), done.err

"""Payloads of format 2 that no option of the compiler gives: programs written by hand, and plans made to be awkward."""

from dataclasses import replace

import numpy as np

import kernlet
from kernlet.compiler import compile_graph
from kernlet.frontends.source import read_graph
from kernlet.image.payload import write_payload
from kernlet.ir.graph import TensorInfo
from kernlet.ir.program import Access, Buffer, Constant, Program, Region, Step
from kernlet.lowering.selection import Selector
from kernlet.memory.checker import check_plan
from kernlet.memory.liveness import find_live_ranges
from kernlet.memory.placement import place, plan_arena
from kernlet.memory.regions import end_to_end
from kernlet.native import lib
from support.models import ModelBuilder

RECALL, LEARN, NOTE = range(3)  # the entry points of `learner`


def region(size, name="buffer", is_state=False):
    return Region.whole(Buffer(name, size, is_state=is_state))


def copy(source, target):
    fields = {"input": Access(source, True, False, lead=0), "output": Access(target, False, True), "bytes": target.size}
    return Step("copy", fields, ())


def learner():
    """It recalls four bytes that a load sets to "load", and four that a reset sets to "rest".

    LEARN recalls, and then stores the input in the first four. NOTE only stores it in the other four.
    """
    x, y, kept, cleared = region(4), region(8), region(4, is_state=True), region(4, is_state=True)
    steps = [copy(Region.whole(Constant(b"load")), kept), copy(Region.whole(Constant(b"rest")), cleared)]
    steps += [copy(kept, y.part(0, 4)), copy(cleared, y.part(4, 4)), copy(x, kept), copy(x, cleared)]
    inputs, outputs = ([(TensorInfo(name, np.dtype("uint8"), (end.size,)), end)] for name, end in (("x", x), ("y", y)))
    return Program(steps, 2, 0, inputs, outputs, [], load_steps=1, entries=[(2, 4), (2, 5), (5, 6)])


def image_of(program, plan=None):
    plan = plan or plan_arena(program)
    check_plan(program, plan)
    payload, step_map = write_payload(program, plan, ())
    model = ModelBuilder()
    model.add("NEG", [model.input((1,))])
    any_image = kernlet.compile(model.finish())
    return replace(any_image, payload=payload, step_map=step_map, input_names=("x",), output_names=("y",))


def scattered(image, regions=lib.KL_MAX_REGIONS):
    """The image compiled again with its buffers dealt out to the regions, so that a step's operands lie apart."""
    options = replace(image.options, kernels=image.options.kernels or (*image.kernels, "copy"))
    fresh, program = compile_graph(read_graph(image.source, options), image.source, options, Selector())
    ranges = find_live_ranges(program)
    turn = {buffer: at % regions for at, buffer in enumerate(dict.fromkeys(r.buffer for r in ranges))}
    shares = ([live for live in ranges if turn[live.buffer] == at] for at in range(regions))
    plan = end_to_end([place(program, share) for share in shares], ranges)
    check_plan(program, plan)
    payload, step_map = write_payload(program, plan, fresh.step_map.layers)
    return replace(fresh, payload=payload, step_map=step_map)

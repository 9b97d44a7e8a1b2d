"""Writes a planned program as the bytes that go into flash."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from kernlet import limits
from kernlet.errors import ModelError
from kernlet.image.step_map import Block, LayerInfo, ProductInfo, StepInfo, StepMap
from kernlet.ir.program import Access, Buffer, Constant, Label, Program, Region, Step
from kernlet.lowering.common.descriptors import pack_tensor
from kernlet.memory.placement import Plan
from kernlet.native import ffi, lib, pack, sizeof
from kernlet.native.plugin_kernels import kernel_id, record_type

_CHECKSUM_AT = int(ffi.offsetof("kl_header", "checksum"))


def seal(payload: bytes) -> bytes:
    """The payload with its checksum set."""
    checked = payload[_CHECKSUM_AT + 4 :]
    return payload[:_CHECKSUM_AT] + zlib.crc32(checked).to_bytes(4, "little") + checked


def write_payload(program: Program, plan: Plan, layers: tuple[LayerInfo, ...]) -> tuple[bytes, StepMap]:
    interface = [*program.inputs, *program.outputs]
    layout, arena_bytes = _layout(program, plan)
    layout_at = sizeof("kl_header") + len(interface) * sizeof("kl_tensor") + len(program.steps) * sizeof("kl_step")
    writer = _Writer(plan, layout_at + len(layout))
    entries, steps = [], []
    for step in program.steps:
        before = len(writer.body)
        entries.append(pack("kl_step", {"kernel": kernel_id(step.kernel), "record": writer.record(step)}))
        regions = [access.region for access in step.accesses if isinstance(access.region.home, Buffer)]
        ranges = tuple((writer.address(region), region.size) for region in regions)
        steps.append(
            StepInfo(step.kernel, step.layers, step.macs, len(writer.body) - before + len(entries[-1]), ranges)
        )
    header = {
        "magic": lib.KL_MAGIC,
        "version": lib.KL_FORMAT_WITH_LAYOUT if layout else lib.KL_FORMAT_VERSION,
        "payload_bytes": len(writer.body),
        "arena_bytes": arena_bytes,
        "input_count": len(program.inputs),
        "output_count": len(program.outputs),
        "step_count": len(program.steps),
        "reset_steps": program.reset_steps,
        "max_jumps": program.max_jumps,
    }
    descriptors = (pack_tensor(info, writer.address(region)) for info, region in interface)
    directory = b"".join([pack("kl_header", header), *descriptors, *entries, layout])
    products = (ProductInfo(p.origin, writer.address(p.region), p.region.size, p.ready) for p in program.products)
    blocks = (
        Block(
            live.buffer.name,
            plan.offsets[live.buffer] + live.start,
            live.stop - live.start,
            live.first,
            live.last,
        )
        for live in plan.live_ranges
    )
    return seal(directory + writer.body[len(directory) :]), StepMap(
        layers, tuple(steps), tuple(products), tuple(blocks)
    )


def _layout(program: Program, plan: Plan) -> tuple[bytes, int]:
    """What format 2 has after the steps, which is nothing if format 1 can say it all, and the size of the arena."""
    is_one_entry = program.entry_ranges == [(program.reset_steps, len(program.steps))]
    if is_one_entry and not program.load_steps and not plan.region_bytes:
        return b"", plan.arena_bytes
    regions = plan.region_bytes or (plan.arena_bytes + -plan.arena_bytes % lib.KL_ALIGNMENT,)
    fields = {
        "load_steps": program.load_steps,
        "entry_count": len(program.entry_ranges),
        "region_count": len(regions),
        "region_bytes": list(regions),
    }
    entries = (pack("kl_entry", {"first": first, "stop": stop}) for first, stop in program.entry_ranges)
    return b"".join([pack("kl_layout", fields), *entries]), sum(regions)


class _Writer:
    def __init__(self, plan: Plan, directory_bytes: int) -> None:
        self.body = bytearray(directory_bytes)
        self._plan = plan
        self._stored: dict[Constant, int] = {}

    def address(self, region: Region) -> int:
        if isinstance(region.home, Constant):
            return int(lib.KL_REF_PAYLOAD) + self._store(region.home) + region.start
        return self._plan.offsets[region.home] + region.start if region.size else 0

    def record(self, step: Step) -> int:
        try:
            return self._store(Constant(pack(record_type(step.kernel), self._resolve(step.fields))))
        except OverflowError as error:
            raise ModelError(f"node {min(step.layers, default=0)} is too large for {step.kernel}: {error}") from None

    def _store(self, constant: Constant) -> int:
        if constant not in self._stored:
            self.body += bytes(-len(self.body) % constant.alignment)
            self._stored[constant] = len(self.body)
            self.body += constant.data
            if len(self.body) > limits.PAYLOAD_BYTES:
                raise ModelError(f"the payload would pass the limit of {limits.PAYLOAD_BYTES:,} bytes")
        return self._stored[constant]

    def _resolve(self, value: object) -> Any:
        if isinstance(value, Access):
            return self.address(value.region) + value.offset
        if isinstance(value, Label):
            return value.step
        if isinstance(value, Mapping):
            return {key: self._resolve(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._resolve(item) for item in value]
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else value

"""One ONNX node as its translator sees it, and the table of translators."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kernlet.frontends.onnx.builder import Builder
from kernlet.frontends.onnx.file import read_array, shown
from kernlet.frontends.onnx.values import Value
from kernlet.ir.graph import Array
from kernlet.ops.base import Refusal, require, resolve_axis

_LONGEST_LIST = 10_000


@dataclass(frozen=True)
class Call:
    """The file is untrusted, so each accessor raises Refusal unless it finds what is asked for."""

    op: str
    opset: int
    operands: Sequence[Value | None]
    attributes: Mapping[str, Any] = field(default_factory=dict)  # with the defaults of the operator's schema
    wanted: Sequence[bool] = (True,)  # for each output, whether anything uses it

    @property
    def inputs(self) -> list[Value]:
        return [self.input(position) for position in range(max(len(self.operands), 1))]

    def optional(self, position: int) -> Value | None:
        return self.operands[position] if position < len(self.operands) else None

    def input(self, position: int = 0) -> Value:
        if (value := self.optional(position)) is None:
            raise Refusal(f"operand {position} is missing")
        return value

    def constant(self, position: int, role: str) -> Array:
        value = self.input(position)
        require(value.is_constant, f"the {role} depends on the data, but must be known at compile time")
        return value.data

    def scalar(self, position: int, role: str) -> Any:
        data = self.constant(position, role)
        require(data.size == 1, f"it takes one {role}, not {data.size}")
        return data.item()

    def listed(self, position: int, name: str) -> list[int] | None:
        """Integers that older operator sets have in an attribute, and newer ones in an operand."""
        if self.optional(position) is None:
            return self.integers(name) if name in self.attributes else None
        data = self.constant(position, f"list of {name}")
        require(data.dtype.kind in "iu" and data.size <= _LONGEST_LIST, f"the {name} cannot be {self.input(position)}")
        return [int(number) for number in data.ravel()]

    def required_list(self, position: int, name: str) -> list[int]:
        if (numbers := self.listed(position, name)) is None:
            raise Refusal(f"it has no {name}")
        return numbers

    def wants(self, output: int) -> bool:
        return output < len(self.wanted) and self.wanted[output]

    def attribute(self, name: str, kind: str) -> Any:
        require(name in self.attributes, f"it lacks the attribute {name}")
        attribute = self.attributes[name]
        require(attribute.type == getattr(attribute, kind), f"the attribute {name} is not of type {kind}")
        return attribute

    def integer(self, name: str, default: int | None = None) -> int:
        return default if default is not None and name not in self.attributes else int(self.attribute(name, "INT").i)

    def real(self, name: str, default: float | None = None) -> float:
        is_absent = name not in self.attributes
        return default if default is not None and is_absent else float(self.attribute(name, "FLOAT").f)

    def text(self, name: str, default: str | None = None) -> str:
        is_absent = name not in self.attributes
        return default if default is not None and is_absent else shown(self.attribute(name, "STRING").s)

    def choice(self, name: str, *choices: str) -> str:
        """The first choice is the default."""
        chosen = self.text(name, choices[0])
        require(chosen in choices, f"its {name} must be {' or '.join(choices)}, not {chosen}")
        return chosen

    def integers(self, name: str, default: Sequence[int] = ()) -> list[int]:
        return list(self.attribute(name, "INTS").ints if name in self.attributes else default)

    def reals(self, name: str) -> list[float]:
        return list(self.attribute(name, "FLOATS").floats) if name in self.attributes else []

    def array(self, name: str) -> Array:
        return read_array(self.attribute(name, "TENSOR").t)

    def axis(self, default: int | None = None) -> int:
        """The attribute `axis`, as an axis of the first operand."""
        return resolve_axis(self.integer("axis", default), self.input().rank)


def resolve_axes(written: Sequence[int], rank: int) -> list[int]:
    axes = [resolve_axis(axis, rank) for axis in written]
    require(len(set(axes)) == len(axes), f"{list(written)[:16]} names an axis twice")
    return axes


Translator = Callable[[Builder, Call], Value | Sequence[Value | None]]
_Translator = TypeVar("_Translator", bound=Translator)

TRANSLATORS: dict[str, Translator] = {}
CODED_OPERANDS: dict[str, tuple[int, ...] | None] = {}
TAKE_CODINGS: set[str] = set()


def translates(
    *names: str, coded: tuple[int, ...] | None = (), takes_codings: bool = False
) -> Callable[[_Translator], _Translator]:
    """An operator outside the standard has its domain before its name.

    `coded` lists the operands whose elements the operator only picks from, or is None for all. It then gives the same
    for quantised integers as for the real numbers that they stand for, and is translated for those. With
    `takes_codings`, the translator gets its operands as they are. Any other gets plain numbers.
    """

    def register(translator: _Translator) -> _Translator:
        assert TRANSLATORS.keys().isdisjoint(names), f"{names} is translated twice"
        TRANSLATORS.update(dict.fromkeys(names, translator))
        CODED_OPERANDS.update(dict.fromkeys(names, coded))
        TAKE_CODINGS.update(names if takes_codings else ())
        return translator

    return register


def translate(build: Builder, call: Call) -> list[Value | None]:
    results = TRANSLATORS[call.op](build, call)
    return [results] if isinstance(results, Value) else list(results)

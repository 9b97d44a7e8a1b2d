"""Writes docs/operators.md from the operators' definitions, their lowering rules and the runtime's sources."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from kernlet.lowering.rules import RULES
from kernlet.native import c_files
from kernlet.ops.base import ALL_TYPES, OPERATORS
from kernlet.targets.cores import TARGETS

PAGE = Path(__file__).resolve().parent.parent / "docs/operators.md"

_TEXT = """\
# Operators

<!-- `make docs` writes this page with tools/operator_table.py. Do not edit it. -->

kernlet has the {count} operators below, under their names in the TFLite and Circle schemas.
It also reads [STABLEHLO_COMPOSITE](models.md#composites) and [TFLM_DECODE](models.md#compressed-weights).
`kernlet inspect MODEL` lists everything in a model that it cannot compile.
[Numerics](numerics.md) says how the results relate to other runtimes'.

- **Types** are those of the data operand. "Any" is {types}.
  Reshapes, slices, joins, paddings and transposes also take uint64 and complex64, which
  [the signal operators](signal.md) make.
  int8, uint8 and int16 may be quantised. An operator with float32 runs in that, between a DEQUANTIZE and a QUANTIZE,
  if it is given a quantised type that it lacks, or both quantised and float tensors.
- **Kernels** do the operator's main work. The compiler picks one by type, shape and core, and links no other.
  "As X" means that the operator, or a part of it, is compiled as X and runs on its kernels. An operator with neither
  is settled at compile time, or is another name for its input's bytes.
- **Tuned paths** are the instruction sets, in brackets, for which a kernel has an inner loop in assembly.
  Elsewhere it runs as portable C, with the same results. So do depthwise, dense and ADD on a cortex-m3, where
  C is faster.
- In a kernel's name, `s8` and `s16` are quantised int8 and int16, `f32` is float32 and `real` is any float.
  `lookup` is a table of 256 bytes, for any function of one 8-bit tensor.

{isas}

{operators}
"""


def listed_operators() -> list[str]:
    return sorted(op for op, operator in OPERATORS.items() if not operator.is_internal)


def _assembly(kernel: str) -> set[Path]:
    return {path for path in c_files.runtime_files([kernel], c_files.tuned_isas()) if path.suffix == ".S"}


def tuned_for(kernel: str) -> list[str]:
    """A kernel that only borrows the copying loops does not count as tuned by them."""
    loops = _assembly(kernel) - (set() if kernel.endswith("copy") else _assembly("copy"))
    return sorted({path.parent.name for path in loops})


def kernels_for(op: str) -> list[str]:
    return sorted({kernel for rule in RULES[op] for kernel in rule.kernels})


def delegates_of(op: str) -> list[str]:
    return sorted({other for rule in RULES[op] for other in rule.through})


def _kernel_cell(op: str) -> str:
    kernels = (f"`{name}`" + (f" ({', '.join(isas)})" if (isas := tuned_for(name)) else "") for name in kernels_for(op))
    delegates = ", ".join(delegates_of(op))
    return "; ".join(filter(None, (", ".join(kernels), delegates and f"as {delegates}")))


def _row(op: str) -> list[str]:
    operator = OPERATORS[op]
    types = "any" if operator.types == ALL_TYPES else ", ".join(operator.types)
    note = operator.note and f"{operator.note[0].upper()}{operator.note[1:].removesuffix('.')}."
    return [op, types, _kernel_cell(op), note]


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *rows))


def render() -> str:
    cores = ([isa, ", ".join(cpu.name for cpu in TARGETS.values() if isa in cpu.isas)] for isa in c_files.tuned_isas())
    return _TEXT.format(
        count=len(listed_operators()),
        types=", ".join(ALL_TYPES),
        isas=_table(["Instruction set", "Cores"], cores),
        operators=_table(["Operator", "Types", "Kernels (tuned paths)", "Notes"], map(_row, listed_operators())),
    )


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")

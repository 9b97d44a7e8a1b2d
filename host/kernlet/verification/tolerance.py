"""When two tensors count as equal, and by how much they differ."""

import math
from dataclasses import dataclass

import numpy as np

from kernlet.errors import UsageError
from kernlet.ir.graph import Array

DEFAULT_RTOL = 1e-4


@dataclass(frozen=True)
class Tolerance:
    """Floats may differ by atol + rtol * the tensor's largest finite magnitude. Integers never may."""

    rtol: float = DEFAULT_RTOL
    atol: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.rtol < math.inf and 0 <= self.atol < math.inf):
            raise UsageError(
                f"tolerances must be finite and not negative, unlike rtol {self.rtol} and atol {self.atol}"
            )


EXACT = None  # in place of a tolerance: the same bytes, except that all NaNs count as equal


@dataclass(frozen=True, order=True)
class Difference:
    """The greater of two is the worse."""

    wrong: int  # elements past the tolerance
    largest: float
    size: int
    allowed: float = 0.0
    index: int = 0  # of the first wrong element, flat
    got: float = 0
    expected: float = 0

    def __str__(self) -> str:
        allowed = f" ({self.allowed:.3g} is allowed)" if self.allowed else ""
        return (
            f"{self.wrong} of {self.size} values are off, by up to {self.largest:.3g}{allowed};"
            f" element {self.index} is {self.got:.9g}, not {self.expected:.9g}"
        )


def compare(got: Array, expected: Array, tolerance: Tolerance | None, magnitude_of: Array | None = None) -> Difference:
    """`magnitude_of` is the whole tensor, where the two flat arrays are only a part of it."""
    if got.dtype.kind == "c":  # each part counts as an element
        return compare(_parts(got), _parts(expected), tolerance, None if magnitude_of is None else _parts(magnitude_of))
    is_float, bits = got.dtype.kind == "f", f"u{got.itemsize}"
    unequal = got.view(bits) != expected.view(bits)
    if is_float:
        unequal &= ~(np.isnan(got) & np.isnan(expected))
    if not unequal.any():
        return Difference(0, 0.0, got.size)
    with np.errstate(all="ignore"):
        exact_type = np.float64 if is_float else object
        errors = np.abs(got[unequal].astype(exact_type) - expected[unequal].astype(exact_type)).astype(np.float64)
    errors[np.isnan(errors)] = math.inf
    allowed, wrong = 0.0, np.flatnonzero(unequal)
    if is_float and tolerance:
        allowed = _allowed_error(expected if magnitude_of is None else magnitude_of, tolerance)
        wrong = wrong[errors > allowed]
    first = int(wrong[0]) if len(wrong) else 0
    return Difference(
        len(wrong), float(errors.max()), got.size, allowed, first, got[first].item(), expected[first].item()
    )


def _parts(numbers: Array) -> Array:
    return numbers.ravel().view(numbers.real.dtype)


def _allowed_error(tensor: Array, tolerance: Tolerance) -> float:
    magnitude = float(np.abs(tensor[np.isfinite(tensor)]).max(initial=0))
    # A right result may round to either neighbour, and float16's are 1e-3 apart.
    kind = np.finfo(tensor.dtype)
    one_step = max(magnitude * float(kind.eps), float(kind.smallest_subnormal)) if tolerance.rtol else 0.0
    return tolerance.atol + max(tolerance.rtol * magnitude, one_step)

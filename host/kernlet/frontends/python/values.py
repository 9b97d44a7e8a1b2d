"""The stand-ins for arrays that a traced function gets, and the nodes that they record."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from kernlet.errors import InputError, UsageError
from kernlet.ir.graph import Array, Node, Shape, Tensor
from kernlet.ops.base import ALL_TYPES, Refusal
from kernlet.ops.composing import Composer
from kernlet.ops.composite import fold

_Function = TypeVar("_Function", bound=Callable[..., Any])

_NUMPY_FUNCTIONS: dict[str, Callable[..., Any]] = {}
_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
_NO_VALUE = "it has no value until the model runs, so choose with kernlet.where"
_IMPOSSIBLE = {
    **dict.fromkeys(("bool", "int", "float", "index", "contains"), _NO_VALUE),
    "setitem": "it never changes, so build a new one with kernlet.cat or kernlet.where",
    **dict.fromkeys(("xor", "rxor", "lshift", "rlshift", "rshift", "rrshift", "divmod", "rdivmod"), ""),
}


class Recording:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.is_open = True


class _Size(int):
    """The count of elements, as in NumPy. A call gives the shape or a part of it, as in PyTorch."""

    shape: Shape

    def __call__(self, dim: int | None = None) -> Shape | int:
        return self.shape if dim is None else self.shape[dim]


class Traced:
    """Stands in for an array. It has a shape and a type, but no values. `method` gives it its operators and methods."""

    def __init__(self, recording: Recording, tensor: Tensor) -> None:
        self.recording = recording
        self.tensor = tensor

    @property
    def shape(self) -> Shape:
        return self.tensor.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.tensor.dtype

    @property
    def ndim(self) -> int:
        return self.tensor.rank

    @property
    def size(self) -> int:
        size = _Size(self.tensor.size)
        size.shape = self.shape
        return size

    def __len__(self) -> int:
        if not self.shape:
            raise UsageError("a scalar has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Traced({self.tensor})"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f".{name}")

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        refuse("conversion to a NumPy array")

    def __array_ufunc__(self, function: np.ufunc, use: str, *arguments: object, **options: object) -> Any:
        """NumPy calls this for `array * traced` too."""
        if use != "__call__" or options or function.__name__ not in _NUMPY_FUNCTIONS:
            refuse(f"numpy.{function.__name__}")
        return _NUMPY_FUNCTIONS[function.__name__](*arguments)

    def __array_function__(self, function: Callable[..., object], *arguments: object) -> NoReturn:
        refuse(f"numpy.{function.__name__}")


def refuse(use: str, advice: str = "") -> NoReturn:
    raise UsageError(f"{use} cannot be traced: " + (advice or "use the operators and kernlet's array functions"))


for _name, _advice in _IMPOSSIBLE.items():
    setattr(Traced, f"__{_name}__", lambda *_, name=_name, advice=_advice: refuse(f"the operation __{name}__", advice))


def add_members(**members: object) -> None:
    """For those of a traced value that are no array function."""
    for name, member in members.items():
        setattr(Traced, name, member)


def with_numpy_keywords(function: _Function) -> _Function:
    """A function that takes `dim` takes NumPy's `axis` and `keepdims` too, as PyTorch's do."""
    if "dim" not in inspect.signature(function).parameters:
        return function

    @wraps(function)
    def translated(*arguments: Any, **keywords: Any) -> Any:
        names = {old: new for old, new in _NUMPY_KEYWORDS.items() if new not in keywords}
        return function(*arguments, **{names.get(name, name): value for name, value in keywords.items()})

    return cast(_Function, translated)


def method(*others: str, numpy: str = "") -> Callable[[_Function], _Function]:
    """Makes a function a method of traced values, under its own name and the others. `numpy` names its ufuncs."""

    def register(function: _Function) -> _Function:
        function = with_numpy_keywords(function)
        for name in (function.__name__, *others):
            is_reflected = name.startswith("__r") and f"__{name[3:]}" in others
            setattr(Traced, name, (lambda right, left: function(left, right)) if is_reflected else function)
        _NUMPY_FUNCTIONS.update(dict.fromkeys(numpy.split(), function))
        return function

    return register


def as_array(value: ArrayLike) -> Array:
    """In the machine's byte order, and of a type that the kernels have."""
    if isinstance(value, np.ma.MaskedArray):
        raise InputError("the mask of a masked array would be ignored: pass x.filled(value)")
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"the data is not an array: {error}") from None
    if array.dtype.name not in ALL_TYPES:
        raise InputError(f"an array must be {', '.join(ALL_TYPES)}, not {array.dtype.name}")
    return array if array.dtype.isnative else array.astype(array.dtype.name)


def record(op: str, *operands: Any, like: Tensor | None = None, **options: Any) -> Traced:
    """Appends a node, as a Composer does. At least one operand is traced. A node of constants is computed at once."""
    traced = [operand for operand in operands if isinstance(operand, Traced)]
    recording = traced[0].recording
    if not recording.is_open or any(each.recording is not recording for each in traced):
        raise UsageError("a traced value cannot be used after its function has returned, or in another")

    def accept(node: Node) -> None:
        node.output.name += f"_{len(recording.nodes)}"
        (fold if all(tensor.data is not None for tensor in node.inputs) else recording.nodes.append)(node)

    tensors = (operand.tensor if isinstance(operand, Traced) else operand for operand in operands)
    try:
        return Traced(recording, Composer(accept)(op, *tensors, like=like, **options))
    except Refusal as refusal:
        raise UsageError(f"{op} cannot take {' and '.join(str(each.tensor) for each in traced)}: {refusal}") from None


def plain(dtype: Any) -> Tensor:
    """What a result of that type is like."""
    return Tensor("plain", np.dtype(dtype), ())

"""The class that a user's own operator derives from."""

from collections.abc import Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from kernlet.ir.graph import Array, TensorInfo


class Plugin:
    """Defines the custom operator `name`. kernlet makes an instance for each node.

    It needs `shapes` and `evaluate`, and either `body` or `c_file` and `c_function`.
    """

    name: ClassVar[str]  # as model files have it
    takes_stored_values: ClassVar[bool] = False  # otherwise quantised tensors reach it, and leave it, as float32

    c_file: ClassVar[str | None] = None  # relative to the plugin's file
    c_function: ClassVar[str | None] = None
    c_check: ClassVar[str | None] = None
    version: ClassVar[int] = 1  # firmware runs only the payloads of its own version of the C

    class Options:
        """Annotate each option as a bool, int, float, str, bytes or tuple. One without a default is required.

        A lone `raw: bytes` gets the node's options as they are stored, for those that are not a FlexBuffer map.
        """

    options: Any  # an instance of Options, with the node's values
    inputs: tuple[TensorInfo, ...]
    constants: tuple[Array | None, ...]  # the value of each input that the file holds
    outputs: tuple[TensorInfo, ...]  # their types are the file's, and their shapes are known only after `shapes`
    state: Array  # for `evaluate` to change or replace

    def shapes(self) -> Sequence[Sequence[int]]:
        """A list with the shape of each output. Raise ValueError to refuse the node."""
        raise NotImplementedError

    def evaluate(self, *inputs: Any) -> Any:
        """What the operator means, in NumPy: its output, or a list of them."""
        raise NotImplementedError

    def body(self, *inputs: Any) -> Any:
        """The same in kernlet's array functions, which is traced as by `kernlet.trace`. Constants come as arrays."""
        raise NotImplementedError

    def parameters(self) -> bytes | Array:
        """Constants for the C function, such as the options."""
        return b""

    def scratch_bytes(self) -> int:
        return 0

    def initial_state(self) -> ArrayLike | None:
        """An array that lasts from one invocation to the next, with its values after a reset."""
        return None

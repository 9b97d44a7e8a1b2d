"""Trains a model's last layers, through the C runtime in the simulator or on a board."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kernlet.device.boards import Board, choose_target, find_board
from kernlet.device.link import Link
from kernlet.errors import InputError, UsageError
from kernlet.files import PathLike, as_path, write_file
from kernlet.frontends.source import Model, read_training_plan
from kernlet.frontends.tflite.schema import CIRCLE, TFLITE
from kernlet.frontends.tflite.writer import write_flatbuffer
from kernlet.image.image import Image
from kernlet.ir.graph import Array, describe
from kernlet.opening import as_image
from kernlet.options import Training
from kernlet.runners.base import Machine, Outputs
from kernlet.runners.device import Device
from kernlet.runners.simulator import Simulator
from kernlet.targets.cores import DEFAULT_CPU
from kernlet.training.plan import LOSS, RATE, TARGET, TRAINING_STEP
from kernlet.training.tuned import tuned_model

_FILE_KINDS = {".tflite": TFLITE, ".circle": CIRCLE}
_FLOAT_BYTES = 4


class Trainer:
    """One image that infers and learns. With a `board` or a `port` it runs there, as a Device does: use it in a `with`.

    The defaults are one layer, "cross_entropy", "sgd" without momentum, a rate of 0.01, and batches of one sample. An
    image keeps its own options, and those of its own settings that are not given.
    """

    def __init__(
        self,
        model: Model | Image,
        layers: int | str | None = None,
        loss: str | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        *,
        momentum: float | None = None,
        batch_size: int | None = None,
        betas: tuple[float, float] | None = None,
        epsilon: float | None = None,
        board: PathLike | Board | None = None,
        port: str | Link | None = None,
        emulator: str | None = None,
    ) -> None:
        if emulator and not board:
            raise UsageError("an emulator needs a board")
        settings = {"layers": layers, "loss": loss, "optimizer": optimizer, "learning_rate": learning_rate}
        tuning = {"momentum": momentum, "batch_size": batch_size, "betas": betas, "epsilon": epsilon}
        cpu, flash = choose_target(None, board)
        fits = find_board(board).fits if board else None
        self.image = as_image(model, cpu or DEFAULT_CPU, flash, fits, training={**settings, **tuning})
        self.plan = read_training_plan(self.image.source, self.image.options)
        self.machine: Machine = Device(self.image, board, port, emulator) if board or port else Simulator(self.image)
        self.machine.reload()  # a board may hold what it learned earlier
        self.inputs, self.outputs = self.image.inputs, self.image.outputs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if isinstance(self.machine, Device):
            self.machine.close()

    def run(self, /, *arrays: ArrayLike, **named: ArrayLike) -> Outputs:
        """An inference, with what has been learned so far."""
        return self.machine.run(*arrays, **named)

    def reset(self) -> None:
        """Clears the recurrent state, and keeps what has been learned."""
        self.machine.reset()

    def step(self, x: Any, target: ArrayLike) -> float:
        """Learns from one sample, and gives its loss from before that. For several inputs, `x` is a list of them.

        If the loss or a gradient is not finite, it raises ExecutionError and has learned nothing.
        """
        is_several = len(self.inputs) > 1 and isinstance(x, list | tuple)
        arrays = self.machine.prepare(*(x if is_several else [x]))
        self._write(TARGET, self._as_target(target).tobytes())
        self.machine.write_inputs(arrays)
        self.machine.call(TRAINING_STEP)
        return self._read_number(LOSS)

    @property
    def learning_rate(self) -> float:
        return self._read_number(RATE)

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._write(RATE, np.float32(Training(learning_rate=rate).learning_rate).tobytes())

    @property
    def parameters(self) -> dict[str, Array]:
        """Copies in float32 and in TFLite's layouts, under names such as "layer_5.weight"."""
        names = (parameter.name for parameter in self.plan.parameters)
        return dict(zip(names, self.plan.split(self._read_parameters()), strict=True))

    def save_parameters(self) -> bytes:
        """The block that an export's NAME_save_parameters gives."""
        return self.plan.pack_block(self._read_parameters())

    def restore_parameters(self, block: bytes) -> None:
        """Starts afresh from a block's parameters, at the same rate. A block that is refused changes nothing."""
        if not isinstance(block, bytes | bytearray | memoryview | np.ndarray):
            raise UsageError(f"a block of parameters is bytes, such as those of a file, not {type(block).__name__}")
        floats, rate = self.plan.unpack_block(bytes(block)), self.learning_rate
        self.machine.reload()
        self.learning_rate = rate
        self._write(self.plan.first_parameter, floats)

    def save(self, path: PathLike) -> None:
        """Writes the model with what it has learned, in the source's own types and quantisation."""
        identifier = file_kind(path)
        write_file(path, write_flatbuffer(tuned_model(self.plan, list(self.parameters.values())), identifier))

    def _as_target(self, target: Any) -> Array:
        loss = self.plan.loss
        try:
            given = np.asarray(target)
        except (TypeError, ValueError) as error:
            raise InputError(f"the target is not an array: {error}") from None
        if loss.classes and given.dtype.kind in "iub" and given.size in (1, loss.target_shape[0]):
            count = max(loss.classes, 2)
            if len(wrong := given[(given < 0) | (given >= count)]):
                raise InputError(f"the target is class {wrong[0]}, but the model's classes are 0 to {count - 1}")
            return loss.target_of(given)
        sizes = [[size for size in shape if size != 1] for shape in (given.shape, loss.scores.shape, loss.target_shape)]
        if given.dtype.kind not in "iufb" or sizes[0] not in sizes[1:]:
            wanted = "a class number, or probabilities" if loss.classes else "real values"
            got = describe(given.dtype, given.shape)
            raise InputError(f"the target must be {wanted} of the shape {list(loss.scores.shape)}, not {got}")
        with np.errstate(over="ignore"):
            real = given.astype(np.float32).reshape(loss.target_shape)
        if loss.classes and not (
            ((real >= 0) & (real <= 1)).all() and (loss.is_binary or np.allclose(real.sum(-1), 1, atol=1e-3))
        ):
            raise InputError(
                "a target of probabilities must be from 0 to 1" + ("" if loss.is_binary else ", and add up to 1")
            )
        return real

    def _write(self, index: int, floats: bytes) -> None:
        self.machine.write(self.image.learned_state_offset + _FLOAT_BYTES * index, floats)

    def _read(self, index: int, count: int) -> bytes:
        return self.machine.read(self.image.learned_state_offset + _FLOAT_BYTES * index, _FLOAT_BYTES * count)

    def _read_number(self, index: int) -> float:
        return float(np.frombuffer(self._read(index, 1), np.float32)[0])

    def _read_parameters(self) -> bytes:
        return self._read(self.plan.first_parameter, self.plan.parameter_count)


def file_kind(path: PathLike) -> bytes:
    if (suffix := as_path(path).suffix.lower()) not in _FILE_KINDS:
        raise UsageError(f"cannot tell what to write as {path}: end its name with {' or '.join(_FILE_KINDS)}")
    return _FILE_KINDS[suffix]

"""`kernlet.compile`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from kernlet.device.boards import Board, choose_target, find_board
from kernlet.files import PathLike
from kernlet.frontends.audio_files import open_frontend
from kernlet.frontends.plugins.loading import load_plugins
from kernlet.frontends.source import Model
from kernlet.image.image import Image
from kernlet.opening import as_image
from kernlet.options import InputShapes


def compile(
    model: Model | Image,
    *,
    cpu: str | None = None,
    board: PathLike | Board | None = None,
    optimize: str | None = None,
    input_shapes: InputShapes | None = None,
    max_iterations: int | None = None,
    kernels: Collection[str] | None = None,
    signature: str | None = None,
    scale_product: str | None = None,
    outputs: Sequence[str | int] | None = None,
    frontend: PathLike | None = None,
    run_every: int | None = None,
    regions: Mapping[str, int] | None = None,
    separate_state: bool | None = None,
    plugins: Iterable[PathLike] | None = None,
    training: Mapping[str, Any] | None = None,
) -> Image:
    """Compiles a model file, its bytes or a traced graph. The same model and options give the same payload.

    The defaults are a Cortex-M4 and "speed". An image or a .kimg keeps those of its own options that are not given.
    """
    cpu, flash = choose_target(cpu, board)
    return as_image(
        model,
        fits=find_board(board).fits if board else None,
        plugins=load_plugins(plugins),
        cpu=cpu,
        flash=flash,
        optimize=optimize,
        input_shapes=input_shapes,
        max_iterations=max_iterations,
        kernels=kernels,
        signature=signature,
        scale_product=scale_product,
        outputs=outputs,
        regions=regions,
        separate_state=separate_state,
        training=training,
        frontend=open_frontend(frontend),
        run_every=run_every,
    )

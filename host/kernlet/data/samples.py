"""Reads samples for a model's inputs from users' files and folders.

Every file is read and checked before the first sample is given out, so bad data stops a command before it has done
any work. The first samples stay in memory. The rest are read again, a block at a time, while they are used.
"""

import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, starmap
from pathlib import Path

from kernlet.data.arrays import npy_blocks, npz_blocks, raw_blocks
from kernlet.data.folders import KNOWN_FILES, kind_of, sample_files
from kernlet.data.images import ImageOptions, read_image
from kernlet.data.sounds import FRONTEND_ADVICE, SoundOptions, is_sound
from kernlet.data.spool import Spool
from kernlet.data.tables import TableOptions, table_blocks
from kernlet.errors import FileError, InputError, UsageError
from kernlet.files import reading
from kernlet.ir.graph import Array, TensorInfo
from kernlet.runners.inputs import InputConverter

Progress = Callable[[Sequence[Path]], Iterator[Path]]
_Block = list[Array]  # for each input, [sample, *its shape]


@dataclass(frozen=True)
class ReadOptions:
    table: TableOptions = field(default_factory=TableOptions)
    image: ImageOptions = field(default_factory=ImageOptions)
    other_files: Sequence[Path] = ()  # such as the labels: they may lie among the samples, but are not samples
    sound: SoundOptions = field(default_factory=SoundOptions)


@dataclass(frozen=True)
class _CheckedFile:
    path: Path
    count: int  # of samples
    offsets: list[tuple[int, int]] | None  # of each block in the spool, and its length; None if it is read again


class _Source:
    """What one --inputs names."""

    def __init__(self, path: Path, inputs: Sequence[TensorInfo], options: ReadOptions, progress: Progress) -> None:
        self._inputs, self._options, self._spool = inputs, options, Spool()
        with reading(path):
            is_folder = stat.S_ISDIR(path.stat().st_mode)  # unlike is_dir, it says why a path is missing
        converters = list(map(InputConverter, inputs))
        paths = sample_files(path, options.other_files) if is_folder else [path]
        self.files = [self._check(file, converters) for file in progress(paths)]
        self.names: list[str] = []
        for file in self.files:
            name = file.path.relative_to(path if is_folder else path.parent).as_posix()
            self.names += [name] if file.count == 1 else [f"{name}:{index}" for index in range(file.count)]
        if not self.names:
            raise InputError(f"{path} holds no samples")
        for converter in converters:
            converter.warn_of_losses()

    def __iter__(self) -> Iterator[list[Array]]:
        for file in self.files:
            for block in self._read_again(file) if file.offsets is None else starmap(self._unspool, file.offsets):
                yield from ([array[index, ...] for array in block] for index in range(len(block[0])))

    def _check(self, path: Path, converters: Sequence[InputConverter]) -> _CheckedFile:
        # A table is slow to parse and a pipe cannot be read twice, so their samples are spooled at any size.
        must_keep = kind_of(path) == "table" or not path.is_file()
        count, offsets, is_kept = 0, [], True
        for block in self._read(path, converters):
            count += len(block[0])
            is_kept = must_keep or (is_kept and self._spool.has_memory_for(sum(array.nbytes for array in block)))
            if is_kept:
                offsets.append((self._spool.size, len(block[0])))
                self._spool.append(block)
        return _CheckedFile(path, count, offsets if is_kept else None)

    def _unspool(self, offset: int, length: int) -> _Block:
        block = []
        for info in self._inputs:
            block.append(self._spool.read(offset, info.dtype, (length, *info.shape)))
            offset += block[-1].nbytes
        return block

    def _read_again(self, file: _CheckedFile) -> Iterator[_Block]:
        count = 0
        for block in self._read(file.path, list(map(InputConverter, self._inputs))):
            if (count := count + len(block[0])) > file.count:
                break
            yield block
        if count != file.count:
            raise InputError(f"{file.path} changed while it was being read")

    def _read(self, path: Path, converters: Sequence[InputConverter]) -> Iterator[_Block]:
        try:
            for block in _blocks(path, self._inputs, self._options):
                yield [converter.convert(array) for converter, array in zip(converters, block, strict=True)]
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


class Samples:
    """Iterating gives each sample as a list, with an array for each input, in the input's own type and shape."""

    def __init__(self, sources: Sequence[_Source]) -> None:
        self._sources = sources
        self.names = sources[0].names  # the file that each came from, and its place there if the file has several
        self.files = [file.path for source in sources for file in source.files]

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[list[Array]]:
        return (list(chain(*parts)) for parts in zip(*self._sources, strict=True))


def read_samples(
    paths: Sequence[Path], inputs: Sequence[TensorInfo], options: ReadOptions, progress: Progress = iter
) -> Samples:
    """`paths` has a file or folder for each input, in order, or just one whose .npz files hold all the inputs."""
    if not inputs or len(paths) not in (1, len(inputs)):
        raise UsageError(f"the model has {len(inputs)} inputs, but --inputs was given {len(paths)} times")
    shares = [inputs] if len(paths) == 1 else [[info] for info in inputs]
    sources = [_Source(path, share, options, progress) for path, share in zip(paths, shares, strict=True)]
    if len({len(source.names) for source in sources}) > 1:
        counts = ", ".join(f"{path} has {len(source.names)}" for path, source in zip(paths, sources, strict=True))
        raise InputError(f"the inputs differ in their number of samples: {counts}")
    return Samples(sources)


def _blocks(file: Path, inputs: Sequence[TensorInfo], options: ReadOptions) -> Iterator[_Block]:
    if is_sound(file):
        raise InputError(FRONTEND_ADVICE)
    if not (kind := kind_of(file)):
        raise FileError(f"cannot tell how to read {file}: it is not a folder, and does not end in {KNOWN_FILES}")
    if kind == "npz":
        return npz_blocks(file, inputs)
    if len(inputs) > 1:
        raise InputError(f"the model has {len(inputs)} inputs: give --inputs once for each, or one .npz with them all")
    if kind == "image":
        return iter([[read_image(file, inputs[0], options.image)]])
    if kind == "table":
        return ([block] for block in table_blocks(file, inputs[0], options.table))
    return ([block] for block in (npy_blocks if kind == "npy" else raw_blocks)(file, inputs[0]))

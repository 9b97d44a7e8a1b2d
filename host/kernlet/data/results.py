"""Collects a run's outputs, and writes them as .npy, .npz, CSV or JSON."""

import csv
import io
import json
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from kernlet.data.spool import Spool
from kernlet.errors import UsageError
from kernlet.files import write_file
from kernlet.ir.graph import Array, TensorInfo
from kernlet.runners.outputs import real_values

_SUFFIXES = (".npy", ".npz", ".csv", ".json")


class Results:
    """Holds the outputs until the whole run has succeeded."""

    def __init__(
        self,
        names: Sequence[str],
        outputs: Sequence[TensorInfo],
        dequantize: bool,
        times: Sequence[float] | None = None,
    ) -> None:
        self.names, self.outputs, self._dequantize = names, outputs, dequantize
        self.times = times  # of results from sound: the seconds into each one's clip
        self._spool, self._count = Spool(), 0

    def append(self, arrays: Sequence[Array]) -> None:
        self._spool.append(arrays)
        self._count += 1

    def stored(self, output: int) -> Iterator[Array]:
        """One output of each sample, as the model gave it."""
        info, sizes = self.outputs[output], [info.nbytes for info in self.outputs]
        stride, offset = sum(sizes), sum(sizes[:output])
        return (self._spool.read(sample * stride + offset, info.dtype, info.shape) for sample in range(self._count))

    def values(self, output: int) -> Iterator[Array]:
        """One output of each sample, dequantised if the user asked for that."""
        info = self.outputs[output]
        return (real_values(array, info) if self._dequantize else array for array in self.stored(output))

    def by_sample(self) -> Iterator[tuple[str, list[Array]]]:
        for name, *arrays in zip(self.names, *map(self.values, range(len(self.outputs))), strict=False):
            yield name, arrays


def check_destination(path: Path, outputs: Sequence[TensorInfo]) -> None:
    """Call it before the run, so that a long run is not wasted."""
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"cannot tell what to write as {path}: end its name with {', '.join(_SUFFIXES)}")
    if path.suffix.lower() == ".npy" and len(outputs) > 1:
        raise UsageError(f"the model has {len(outputs)} outputs, and a .npy holds one: write a .npz")


def write_results(path: Path, results: Results) -> None:
    writer = {".npy": _write_npy, ".npz": _write_npz, ".csv": _write_csv, ".json": _write_json}[path.suffix.lower()]
    write_file(path, lambda file: writer(file, results))


def json_pieces(results: Results, more: Mapping[str, object]) -> Iterator[str]:
    """The text of one JSON object, with a line for each sample's values. The keys of `more` come last."""
    times = "" if results.times is None else f'\n  "times": {json.dumps(results.times)},'
    yield f'{{\n  "samples": {json.dumps(results.names)},{times}\n  "outputs": ['
    for output, info in enumerate(results.outputs):
        facts = {"name": info.name, "dtype": next(results.values(output)).dtype.name, "shape": info.shape}
        yield f'{"," * bool(output)}\n    {json.dumps(facts).removesuffix("}")}, "values": ['
        for sample, array in enumerate(results.values(output)):
            numbers = np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array
            values = numbers.tolist() if np.isfinite(numbers).all() else _json_safe(numbers.tolist())
            yield f"{',' * bool(sample)}\n      {json.dumps(values)}"
        yield "\n    ]}"
    yield "\n  ]" + "".join(f',\n  "{key}": {json.dumps(value)}' for key, value in more.items()) + "\n}\n"


def _json_safe(value: object) -> object:
    """JSON has no NaN or infinity, so they become the strings that float() reads back."""
    if isinstance(value, list):
        return list(map(_json_safe, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _write_json(file: IO[bytes], results: Results) -> None:
    file.writelines(map(str.encode, json_pieces(results, {})))


def _write_npy(file: IO[bytes], results: Results, output: int = 0) -> None:
    first = next(results.values(output))
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": (len(results.names), *first.shape)}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(array.tobytes() for array in results.values(output))


def _write_npz(file: IO[bytes], results: Results) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for output in range(len(results.outputs)):
            with archive.open(f"out{output}.npy", "w", force_zip64=True) as member:
                _write_npy(member, results, output)
        if results.times is not None:
            for name, values in (("samples", results.names), ("times", results.times)):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, values)


def _write_csv(file: IO[bytes], results: Results) -> None:
    with io.TextIOWrapper(file, "utf-8", errors="backslashreplace", newline="") as text:
        writer = csv.writer(text)
        sizes = (math.prod(info.shape) for info in results.outputs)
        columns = (f"out{index}[{at}]" for index, size in enumerate(sizes) for at in range(size))
        writer.writerow(["sample", *([] if results.times is None else ["seconds"]), *columns])
        for row, (name, arrays) in enumerate(results.by_sample()):
            time = [] if results.times is None else [results.times[row]]
            values = (int(v) if array.dtype.kind == "b" else v for array in arrays for v in array.ravel())
            # A spreadsheet would run a name that starts like a formula.
            writer.writerow([f"'{name}" if name[0] in "=+-@\t\r" else name, *time, *map(str, values)])

"""Finds the C sources that a set of kernels needs. It uses only the standard library, because the build runs it.

There is no list to keep. A kernel is in the file under `kernels/` that declares it, and including `kl_X.h` brings in
`kl_X.c` and each `kl_X_ISA.c` or `.S` under `microkernels/`. File names are unique, so an export is one flat folder.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path

SHIPPED_FOLDERS = ("schema", "firmware", "boards")
PACKAGED_ROOT = "_sources"

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / PACKAGED_ROOT if (_PACKAGE / PACKAGED_ROOT).is_dir() else _PACKAGE.parent.parent
MICROKERNELS = ROOT / "firmware/microkernels"


@cache
def include_folders() -> tuple[Path, ...]:
    return (ROOT / "schema", *sorted({path.parent for path in (ROOT / "firmware").rglob("*.[chS]")}))


@cache
def tuned_isas() -> tuple[str, ...]:
    return tuple(sorted(path.name for path in MICROKERNELS.iterdir() if path.is_dir() and path.name != "portable"))


@cache
def _files() -> dict[str, Path]:
    return {path.name: path for folder in include_folders() for path in sorted(folder.glob("*.[chS]"))}


def source_file(name: str) -> Path:
    return _files()[name]


@cache
def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def included_by(text: str) -> list[Path]:
    """The project's headers that a C text names, whatever conditions surround them."""
    names = re.findall(r'^#\s*include "([^"]+)"', text, re.MULTILINE)
    return [_files()[name] for name in names if name in _files()]


def with_headers(paths: Iterable[Path]) -> list[Path]:
    """The files and all that they include, each after its own headers."""
    ordered: dict[Path, None] = {}

    def visit(path: Path) -> None:
        if path not in ordered:
            for header in included_by(_text(path)):
                visit(header)
            ordered[path] = None

    for path in paths:
        visit(path)
    return list(ordered)


def with_implementations(paths: Iterable[Path], isas: Collection[str]) -> list[Path]:
    """The files, their headers, and the sources behind those headers: portable ones and those for `isas`."""
    endings = [".c", *(f"_{isa}{suffix}" for isa in ("portable", *isas) for suffix in (".c", ".S"))]
    found = set(with_headers(paths))
    while True:
        names = (path.stem + ending for path in found if path.suffix == ".h" for ending in endings)
        more = {_files()[name] for name in names if name in _files()} - found
        if not more:
            return sorted(found)
        found.update(with_headers(more))


@cache
def _kernel_headers() -> dict[str, Path]:
    return {
        name.lower(): path
        for path in sorted((ROOT / "schema").glob("*.h"))
        for name in re.findall(r"\bKL_KERNEL_(\w+) =", _text(path))
    }


def kernel_names() -> list[str]:
    return sorted(_kernel_headers())


@cache
def _kernel_files() -> dict[str, Path]:
    declaration = re.compile(r"^KL_(?:DECLARE_KERNEL|DEFINE_\w+)\((\w+)", re.MULTILINE)
    paths = (ROOT / "firmware/kernels").glob("*/*.c")
    return {name: path for path in paths for name in declaration.findall(_text(path))}


def kernel_file(kernel: str) -> Path:
    """Its folder is named for the kernel's family."""
    return _kernel_files()[kernel]


def runtime_files(kernels: Iterable[str], isas: Collection[str]) -> list[Path]:
    """Every source and header of a runtime with these kernels."""
    roots = [source_file("kl_model.c"), source_file("kl_loader.c"), *map(kernel_file, kernels)]
    return with_implementations(roots, isas)


def translation_units(kernels: Iterable[str], isas: Collection[str]) -> list[Path]:
    return [path for path in runtime_files(kernels, isas) if path.suffix != ".h"]


def kernel_table(
    symbol: str,
    kernels: Iterable[str],
    entry: str = "KL_CHECKED_KERNEL",
    end: str = "KL_END_OF_KERNELS",
    others: Mapping[str, int] | None = None,
) -> str:
    """C that defines the table `symbol`. `others` has the ids of kernels that the caller defines before it."""
    names = sorted(kernels)
    headers = sorted({"kl_kernel.h", *(_kernel_headers()[name].name for name in names)})
    lines = [
        *(f'#include "{header}"' for header in headers),
        "",
        *(f"KL_DECLARE_KERNEL({name});" for name in names),
        "",
        f"const kl_kernel {symbol}[] = {{",
        *(f"    {entry}(KL_KERNEL_{name.upper()}, {name})," for name in names),
        *(f"    {entry}({number:#x}, {name})," for name, number in (others or {}).items()),
        f"    {end},",
        "};",
    ]
    return "\n".join(lines) + "\n"


def bound_headers() -> list[Path]:
    """The headers that Python sees: the schema and the public interface."""
    return with_headers([*sorted((ROOT / "schema").glob("*.h")), source_file("kernlet.h")])


def declarations() -> str:
    """The bound headers as cffi reads them, which is without the preprocessor."""
    text = "\n".join(map(_text, bound_headers()))
    text = re.sub(r"^#ifdef __cplusplus$.*?^#endif$", "", text, flags=re.MULTILINE | re.DOTALL)
    return re.sub(r"^(#|KL_ASSERT_SIZE).*$", "", text, flags=re.MULTILINE)

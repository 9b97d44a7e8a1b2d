"""Feeds seeded mutations and truncations of valid files to the host tool.

Each must give a result or a KernletError, within the limits below. One that does not is written to build/findings.
It starts from the project's own models, and from those in KERNLET_CORPUS if that is set.
"""

import argparse
import faulthandler
import io
import os
import resource
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from random import Random

import kernlet
from kernlet.data.generated import generate_samples
from kernlet.files import write_file
from kernlet.image.payload import seal
from kernlet.verification.layerwise import verify
from support.c_arrays import FORMS
from support.onnx_mutations import mutate_model
from support.onnx_networks import NETWORKS, QUANTIZERS, quantized, residual
from support.plugins import MEDIAN, MEDIAN_MODEL, SOFTPLUS, SOFTPLUS_MODEL
from support.rare_models import rare_models

ROOT = Path(__file__).resolve().parent.parent
MOST_SECONDS, MOST_BYTES = 2.0, 1 << 30  # of processor time, and of the process's memory
HANG_SECONDS = 120
LARGEST_SEED = 40_000
SUFFIXES = (".tflite", ".circle", ".pb", ".kimg", ".h", ".onnx")
PLUGINS = (MEDIAN, SOFTPLUS)
WORDS = (0, 1, 2, 3, 4, 7, 8, 9, 127, 128, 255, 256, 1000, 0xFFFF, 0x10000, 1 << 24, (1 << 31) - 1, 1 << 31, -1, -2)
FLOAT_WORDS = (0x7F800000, 0x7FC00000, 0x00800000, 0x7F7FFFFF, 0xBF800000, 0x4E000000, 0x30000000)
JSON_VALUES = (b"-1", b"0", b"7", b"99999999999", b"null", b"[]", b"1e99")
C_PIECES = (
    *(bytes([mark]) for mark in b"{}[]=,;\"'\\\n#-0\0\xff"),
    b"/*",
    b"*/",
    b"//",
    b"0x",
    b"\\x",
    b"\\u",
    b"9" * 30,
)


def seeds(folder: Path) -> dict[str, list[bytes]]:
    corpus = [Path(os.environ["KERNLET_CORPUS"])] if os.environ.get("KERNLET_CORPUS") else []
    files = sorted(path for root in (ROOT / "examples", ROOT / "tests", *corpus) for path in root.rglob("*"))
    small = [path for path in files if path.suffix in SUFFIXES and path.stat().st_size <= LARGEST_SEED]
    found = {suffix: [path.read_bytes() for path in small if path.suffix == suffix] for suffix in SUFFIXES}
    rare = [*rare_models(), MEDIAN_MODEL.read_bytes(), SOFTPLUS_MODEL.read_bytes()]
    found[".tflite"] += rare * max(len(found[".tflite"]) // len(rare), 1)  # as often as all the others
    found[".h"] = [form(model).encode() for form in FORMS.values() for model in rare[:2]]
    networks = [*(network() for network in NETWORKS), *(quantized(residual(), **each) for each in QUANTIZERS.values())]
    found[".onnx"] += [network.SerializeToString() for network in networks]
    for model in (*(ROOT / "examples").glob("digits.*"), MEDIAN_MODEL, SOFTPLUS_MODEL):
        kernlet.compile(model, optimize="ram", plugins=PLUGINS).save(folder / "seed.kimg")
        found[".kimg"].append((folder / "seed.kimg").read_bytes())
    return found


def mutate(data: bytes, random: Random) -> bytes:
    if random.random() < 0.1 or len(data) < 4:
        return data[: random.randrange(len(data) + 1)]
    changed = bytearray(data)
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        # Weights are most of a file and break nothing, so prefer a word that looks like a count, an offset or a code.
        places = [random.randrange(len(data) // 4) * 4 for _ in range(4)]
        at = next((place for place in places if data[place + 2 : place + 4] == b"\0\0"), places[0])
        if (kind := random.random()) < 0.5:
            changed[at : at + 4] = (random.choice(WORDS + FLOAT_WORDS) % (1 << 32)).to_bytes(4, "little")
        elif kind < 0.75:
            changed[at] = (changed[at] + random.choice((-4, -1, 1, 4))) % 256
        else:
            changed[at + random.randrange(4)] = random.randrange(256)
    return bytes(changed)


def mutate_onnx(data: bytes, random: Random) -> bytes:
    """A changed byte mostly breaks the protobuf, so most changes are made to the parsed model."""
    return bytes((mutate if random.random() < 0.25 else mutate_model)(data, random))


def mutate_image(data: bytes, random: Random) -> bytes:
    """Mostly inside one member, with the checksums around it repaired."""
    if random.random() < 0.25:
        return mutate(data, random)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = random.choice(sorted(members))
    if name.endswith(".json"):
        text = members[name]
        at = random.choice([index for index, byte in enumerate(text) if chr(byte).isdigit()])
        members[name] = text[:at] + random.choice(JSON_VALUES) + text[at + 1 :]
    else:
        members[name] = (seal if name == "payload.bin" else bytes)(mutate(members[name], random))
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return file.getvalue()


def mutate_text(data: bytes, random: Random) -> bytes:
    """With pieces of C, mostly near the ends, where the declarations are."""
    if random.random() < 0.2:
        return mutate(data, random)
    for _ in range(random.choice((1, 1, 2, 4))):
        at = random.choice((random.randrange(len(data)), random.randrange(100), len(data) - random.randrange(60)))
        data = data[:at] + random.choice(C_PIECES) + data[at + random.choice((0, 0, 1, 6)) :]
    return data


def attempt(path: Path) -> tuple[str, float]:
    """How it ended, and how long opening took. A model that is still small is run too, with no limit on the time."""
    start, seconds = time.process_time(), None
    try:
        image = (kernlet.load if path.suffix == ".kimg" else kernlet.compile)(path, plugins=PLUGINS)
        seconds = time.process_time() - start
        graph = kernlet.Reference(image).graph
        is_small = max(image.arena_bytes, *(tensor.nbytes for tensor in graph.tensors())) < 1 << 18
        if is_small and not image.header.max_jumps >> 20 and sum(step.macs for step in image.step_map.steps) < 1 << 24:
            verdict = verify(image, generate_samples(graph, 1))
            return "verified" if verdict.passed else "mismatched", seconds
    except kernlet.KernletError:
        return "refused", seconds or time.process_time() - start
    return "opened", seconds


def fuzz(cases: range, folder: Path) -> list[str]:
    """Prints a summary, and returns the findings. A case's number is its seed."""
    valid, outcomes, findings, slowest = seeds(folder), Counter[str](), [], 0.0
    for case in cases:
        random = Random(case)
        path = folder / f"case{SUFFIXES[case % len(SUFFIXES)]}"
        mutation = {".kimg": mutate_image, ".h": mutate_text, ".onnx": mutate_onnx}.get(path.suffix, mutate)
        path.write_bytes(mutation(random.choice(valid[path.suffix]), random))
        memory_before, problem = peak_bytes(), None
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcome, seconds = attempt(path)
            outcomes[outcome] += 1
            slowest = max(slowest, seconds)
            if seconds > MOST_SECONDS or peak_bytes() > max(MOST_BYTES, memory_before):
                problem = f"took {seconds:.1f} s and {peak_bytes() >> 20} MB"
            elif outcome == "mismatched" and path.suffix != ".kimg":
                problem = "NumPy and the simulator differ"
        except Exception:
            problem = traceback.format_exc(limit=-2)
        faulthandler.cancel_dump_traceback_later()
        if problem:
            write_file(ROOT / f"build/findings/{case}{path.suffix}", path.read_bytes())
            findings.append(f"{case}{path.suffix}: {problem}")
            print(findings[-1], flush=True)
    print(f"{len(cases)} files: {dict(outcomes)}; at most {slowest:.2f} s and {peak_bytes() >> 20} MB")
    return findings


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    faulthandler.enable()
    warnings.simplefilter("ignore", kernlet.KernletWarning)
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder:
        return bool(fuzz(range(arguments.first, arguments.first + arguments.count), Path(folder)))


if __name__ == "__main__":
    sys.exit(main())

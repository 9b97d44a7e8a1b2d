"""Fuzzes the loader with every kernel, and the agent, with libFuzzer under ASan and UBSan. Needs clang.

The target `cores` runs forged steps through the tuned loops instead, on emulated cores under memory protection.

It starts from the images that `make test` leaves in build/seeds. A finding is written to build/findings.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from seed_images import BUILD, smallest_for_each_kernel

from kernlet.errors import KernletError
from kernlet.image.image import Image
from kernlet.native import lib, pack
from support.guarded import GUARDED_CPUS, GUARDED_REGIONS, run_guarded
from support.programs import image_of, learner, scattered
from support.sanitizer import fuzz_target

SEEDS_PER_KERNEL = 12
NOISE, MESSAGE, REBOOT, UPDATE = range(4)  # as in fuzz_agent.c


def scattered_seeds(regions: int) -> Iterator[Image]:
    """A seed for each kernel, whose operands lie in several regions."""
    for image in smallest_for_each_kernel(1).values():
        with suppress(KernletError):  # a seed that a test has put together by hand may not compile again
            yield scattered(image, regions)


def conversations(payloads: list[bytes]) -> Iterator[bytes]:
    def record(kind: int, data: bytes) -> bytes:
        return bytes([kind]) + len(data).to_bytes(2, "little") + data

    def request(sequence: int, command: str, at: int = 0, size: int = 0, data: bytes = b"") -> bytes:
        fields = {"session": 7, "sequence": sequence, "command": getattr(lib, f"KL_COMMAND_{command}")}
        return record(MESSAGE, pack("kl_request", {**fields, "at": at, "bytes": size}) + data)

    for payload in payloads[::SEEDS_PER_KERNEL]:
        hello = record(NOISE, b"boot\r\n\0") + request(1, "HELLO")
        work = [("KERNELS", 0, 0, b""), ("RESET", 0, 0, b""), ("WRITE", 0, 4, b"data"), ("BEGIN", 0, 0, b"")]
        work += [("RUN", 99, 0, b""), ("READ", 0, 4, b""), ("CHECKSUM", 0, 4, b"")]
        work += [("BEGIN", 1, 0, b""), ("RUN", 99, 0, b""), ("RESET", 1, 0, b"")]
        work += [("UPDATE_BEGIN", 0, 40, b""), ("UPDATE_DATA", 0, 40, payload[:40]), ("UPDATE_END", 0, 0, b"")]
        requests = b"".join(request(sequence, *arguments) for sequence, arguments in enumerate(work, 2))
        yield hello + record(UPDATE, payload) + record(REBOOT, b"") + hello + requests


def fuzz(target: str, seeds: list[bytes], limit: str, seed: int) -> int:
    corpus, findings = BUILD / f"corpus_{target}", BUILD / "findings"
    shutil.rmtree(corpus, ignore_errors=True)
    for folder in (corpus, findings):
        folder.mkdir(parents=True, exist_ok=True)
    for index, data in enumerate(seeds):
        (corpus / f"seed{index}").write_bytes(data)
    options = [limit, f"-seed={seed}", "-timeout=30", "-verbosity=0", "-print_final_stats=1", "-use_value_profile=1"]
    command = [fuzz_target(target), corpus, f"-artifact_prefix={findings}/{target}-", *options]
    return subprocess.run(command, check=False).returncode


def fuzz_cores(seeds: list[Image], runs: int, seed: int) -> int:
    """The runtime for format 1 alone is another build than that for both formats, so each gets the runs."""
    plain = [image for image in seeds if not image.has_layout]
    for cpu, (kind, images) in product(GUARDED_CPUS, {1: plain, 2: list(scattered_seeds(GUARDED_REGIONS))}.items()):
        forgeries = runs // len(images)
        accepted = run_guarded(cpu, images, forgeries, seed, seconds=3600)
        counts = f"{accepted:,} of {forgeries * len(images):,} forged steps"
        print(f"{cpu}, format {kind}: {counts} were accepted, and ran cleanly", flush=True)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=("loader", "agent", "cores"))
    parser.add_argument("--seconds", type=int, help="run for so long, instead of for --runs inputs")
    parser.add_argument("--runs", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    images = list(smallest_for_each_kernel(SEEDS_PER_KERNEL).values())
    if arguments.target == "cores":
        return fuzz_cores(images, arguments.runs, arguments.seed)
    payloads = [image.payload for image in (image_of(learner()), *images, *scattered_seeds(lib.KL_MAX_REGIONS))]
    seeds = payloads if arguments.target == "loader" else list(conversations(payloads))
    limit = f"-max_total_time={arguments.seconds}" if arguments.seconds else f"-runs={arguments.runs}"
    return fuzz(arguments.target, seeds, limit, arguments.seed)


if __name__ == "__main__":
    sys.exit(main())

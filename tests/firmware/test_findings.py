"""Replays each input that a fuzzer once found a fault with."""

import subprocess
from pathlib import Path

import pytest

from support.needs import need_program
from support.sanitizer import fuzz_target

pytestmark = pytest.mark.xdist_group("fuzz targets")


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("findings").iterdir()), ids=lambda path: path.name)
def test_a_finding_stays_mended(path):
    need_program("clang", "clang")
    program = fuzz_target(path.name.partition("-")[0])
    done = subprocess.run([program, "-timeout=60", path], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

import os
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from kernlet.cli import main

pytest.register_assert_rewrite("support")

Finished = namedtuple("Finished", "status out err")

# Seeded, so that a run repeats. KERNLET_EXAMPLES=2000 makes a long, unseeded search.
_examples = os.environ.get("KERNLET_EXAMPLES")
settings.register_profile(
    "kernlet",
    max_examples=int(_examples or 25),
    derandomize=not _examples,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kernlet")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process and in an empty folder. Gives its status and what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["kernlet", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        return Finished(ending.value.code, *capsys.readouterr())

    return run

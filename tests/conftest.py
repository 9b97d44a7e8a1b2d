import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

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

"""Random graphs, with state, branches and loops, give behind a front end what they give alone."""

import os

import numpy as np
import pytest

import kernlet
from kernlet.data.generated import generate_samples
from kernlet.verification.tolerance import Tolerance
from support.audio import strides_of, write_preprocessor
from support.checks import assert_same, assert_verified
from support.models import ModelBuilder
from support.random_graphs import random_case


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNLET_EXAMPLES", "10"))))
def test_skipping_changes_no_result(seed, tmp_path):
    case = random_case(seed)
    graph = case.graph
    for tensor, value in zip(graph.inputs[1:], generate_samples(graph, 1)[0][1:], strict=True):
        tensor.data = value
    [wanted] = graph.inputs = graph.inputs[:1]
    count = int(np.prod(wanted.shape[seed % wanted.rank :]))

    preprocessor = ModelBuilder()
    preprocessor.add("CAST", [preprocessor.input((count,), "int16")], dtype=wanted.dtype)
    frontend = write_preprocessor(tmp_path, preprocessor.finish(), count // 2 + 1, layout="frames_first")
    image = kernlet.compile(graph, frontend=frontend, **case.options)
    stream = image.stream
    low, high = {"f": (-2, 2), "u": (0, 255)}.get(wanted.dtype.kind, (-128, 127))
    samples = (stream.frames - 1 + 2 * stream.every) * stream.stride + count
    pcm = np.random.default_rng(seed).integers(low, high, samples, np.int16, endpoint=True)
    frames = np.lib.stride_tricks.sliding_window_view(pcm, count)[:: stream.stride].astype(wanted.dtype)

    alone, results = (
        kernlet.Simulator(kernlet.compile(graph, **case.options)),
        list(kernlet.Simulator(image).listen(pcm)),
    )
    assert len(results) == 3
    for index, (_, outputs) in enumerate(results):
        taken = frames[index * stream.every :][: stream.frames]
        assert_same(outputs, alone.run(taken.reshape(wanted.shape)), Tolerance())
    assert_verified(image, strides_of(image, pcm))

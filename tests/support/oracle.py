"""TensorFlow Lite Micro as a live oracle. It may abort, so it runs in a process of its own."""

import importlib.util
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache

import pytest


class OracleRefusal(Exception):
    pass


@cache
def _pool():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _interpret(model, samples, output_count):
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    interpreter = Interpreter.from_bytes(model, arena_size=16 << 20)
    results = []
    for sample in samples:
        for index, array in enumerate(sample):
            interpreter.set_input(array, index)
        interpreter.invoke()
        results.append([interpreter.get_output(index).copy() for index in range(output_count)])
    return results


def run_oracle(model, samples, output_count):
    if not importlib.util.find_spec("tflite_micro"):
        pytest.skip("needs tflite-micro, which has no wheel for this host")
    try:
        return _pool().submit(_interpret, model, samples, output_count).result(timeout=300)
    except BrokenProcessPool:
        _pool.cache_clear()
        raise OracleRefusal("tflite-micro aborted") from None
    except (RuntimeError, ValueError) as error:
        raise OracleRefusal(str(error)) from None

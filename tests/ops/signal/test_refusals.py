"""Nodes that TFLM would crash on or read past its buffers for."""

import re

import numpy as np
import pytest

from kernlet.ops.base import Refusal
from kernlet.ops.signal import filter_bank, fourier, noise
from support import signal
from support.models import ModelBuilder


def bank_with(model, table, value):
    tables = [[1, 2, 3, 4], [4, 3, 2, 1], [0, 2], [0, 2], [2, 2]]
    tables[table] = value
    operands = [model.input((4,), "uint32"), *(model.constant(each, "int16") for each in tables)]
    model.add(filter_bank.FILTER_BANK, operands, dtype="uint64", num_channels=1)


def short_gain_table(model):
    model.add(noise.PCAN, [model.input((4,), "uint32"), model.input((4,), "uint32"), np.zeros(124, np.int16)])


def rfft2d(model, lengths):
    model.add("RFFT2D", [model.input((2, 8)), lengths], dtype="complex64")


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ((signal.rfft, "int16", 14), "its length 14 has a prime factor other than 2, 3 and 5"),
        ((signal.rfft, "int16", 15), "its fft_length must be even, not 15"),
        ((signal.rfft, "int32", 16, 17), "rows of 17 samples do not fit its fft_length of 16"),
        ((signal.irfft, "float32", 1 << 17), "its fft_length must be from 2 to 65,536, not 131,072"),
        ((lambda m: m.add(fourier.IRFFT, [m.input((16,))], fft_length=16),), "takes rows of 18 values, not 16"),
        ((rfft2d, [2, 7]), "by an even 2 to 65,536 columns, not 2 by 7"),
        ((rfft2d, [7, 8]), "its length 7 has a prime factor"),
        ((rfft2d, [8]), "its fft_length must have 2 values, not 1"),
        ((signal.window, (4,), 32), "its shift must be from 0 to 31, not 32"),
        ((signal.auto_scale, 0), "must not be empty"),
        ((signal.energy, 8, 0, 9), "its end_index must be from -1 to 8, not 9"),
        ((signal.energy, 8, 5, 4), "its start_index must be from 0 to 4, not 5"),
        ((bank_with, 2, [0, 3]), "band 1 reaches outside the input or the weights"),
        ((bank_with, 3, [-1, 2]), "band 0 reaches outside the input or the weights"),
        ((bank_with, 1, [4, 3, 2]), "band 1 reaches outside the input or the weights"),
        ((bank_with, 4, [2]), "1 channels need 2 starts and widths"),
        ((short_gain_table,), "the gain table must have 125 entries, not 124"),
        ((signal.framer, (7,), 6, 3, False), "rows of 7 samples are not a whole number of steps of 3"),
        ((signal.framer, (6,), 2, 3, True), "its frame_size must be from 3 to"),
        ((signal.stacker, 4, 1, 0, 3), "its stacker_step must be from 1 to 2, not 3"),
        ((signal.delay, (2, 4), 1 << 24), "it keeps 33,554,432 values, past the limit of 16,777,216"),
        ((signal.overlap_add, "int16", (2, 4), 5), "its frame_step must be from 1 to 4, not 5"),
        ((signal.circular_buffer, 0, 1), "the output must have a slot"),
        ((lambda m: m.add("ADD", [m.input((4,), "complex64")] * 2),), "not complex64[4]"),
        ((lambda m: m.add("CAST", [m.input((4,), "int32")], dtype="uint64"),), "which is uint64[4]"),
    ],
)
def test_refusals(case, reason):
    add, *arguments = case
    with pytest.raises(Refusal, match=re.escape(reason)):
        add(ModelBuilder(), *arguments)

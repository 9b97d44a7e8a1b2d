"""Small models of the signal operators. Each function adds one node, on inputs of its own, and gives its outputs."""

import numpy as np

from kernlet.ir.graph import Node, Tensor
from kernlet.ops.inference import infer_node
from kernlet.ops.signal import filter_bank, fourier, framing, noise, spectrum
from support.models import ModelBuilder

STORED_TYPES = {"float32": 0, "int32": 2, "int16": 7}  # TFLM picks its kernel by the option T


def add_pair(model, op, operands, second_type, shape=(), **options):
    """A node with a second output of another type."""
    first = operands[0].derive(name=f"{op}{len(model.nodes)}", shape=shape)
    model.nodes.append(Node(op, operands, [first, Tensor(f"{first.name}:1", np.dtype(second_type), ())], options))
    infer_node(model.nodes[-1])
    return model.nodes[-1].outputs


def graph_of(add, *arguments, **options):
    model = ModelBuilder()
    add(model, *arguments, **options)
    return model.finish()


def window(model, shape, shift, limit=None):
    weights = model.random(shape[-1:], "int16", limit)
    return model.add(spectrum.WINDOW, [model.input(shape, "int16"), weights], shift=shift)


def auto_scale(model, length, op=spectrum.AUTO_SCALE):
    return add_pair(model, op, [model.input((length,), "int16")], "int32")


def rfft(model, dtype, length, samples=None, rows=()):
    source = model.input((*rows, samples or length), dtype)
    return model.add(fourier.RFFT, [source], T=STORED_TYPES[dtype], fft_length=length)


def irfft(model, dtype, length, rows=()):
    return model.add(fourier.IRFFT, [model.input((*rows, length + 2), dtype)], T=STORED_TYPES[dtype], fft_length=length)


def energy(model, bins, start, end):
    source = model.input((2 * bins,), "int16")
    return model.add(spectrum.ENERGY, [source], dtype="uint32", start_index=start, end_index=end)


def bank_tables(model, bins, channels, lowest_weight=0):
    """Bands of any width, which may overlap, leave gaps, be empty or begin and end with zeros."""
    widths = model.rng.integers(0, min(bins, 12), channels + 1, endpoint=True)
    starts = model.rng.integers(0, bins - widths, endpoint=True)
    slopes = model.rng.integers(lowest_weight, 32768, (2, widths.sum() + 1)) * (
        model.rng.random(widths.sum() + 1) < 0.8
    )
    return [model.constant(table, "int16") for table in (*slopes, starts, np.cumsum(widths) - widths, widths)]


def bank(model, bins, channels, lowest_weight=0):
    operands = [model.input((bins,), "uint32"), *bank_tables(model, bins, channels, lowest_weight)]
    return model.add(filter_bank.FILTER_BANK, operands, dtype="uint64", num_channels=channels)


def square_root(model, channels):
    operands = [model.input((channels,), "uint64"), model.input((), "int32")]
    return model.add(filter_bank.SQUARE_ROOT, operands, dtype="uint32")


def subtraction_options(channels, bits=14, smoothing_bits=10, clamping=False):
    one = 1 << bits
    return {
        "num_channels": channels,
        "smoothing": one // 40,
        "one_minus_smoothing": one - one // 40,
        "alternate_smoothing": one // 3,
        "alternate_one_minus_smoothing": one - one // 3,
        "min_signal_remaining": one // 20,
        "smoothing_bits": smoothing_bits,
        "spectral_subtraction_bits": bits,
        "clamping": clamping,
    }


def subtraction(model, channels, **options):
    source = model.input((channels,), "uint32")
    return model.add(noise.SPECTRAL_SUBTRACTION, [source], count=2, **subtraction_options(channels, **options))


def pcan(model, channels, shift):
    operands = [model.input((channels,), "uint32"), model.input((channels,), "uint32"), model.random((125,), "int16")]
    return model.add(noise.PCAN, operands, snr_shift=shift)


def log(model, channels, bits, scale):
    source = model.input((channels,), "uint32")
    return model.add(filter_bank.LOG, [source], dtype="int16", input_correction_bits=bits, output_scale=scale)


def framer(model, shape, size, step, prefill):
    source = model.input(shape, "int16")
    return add_pair(model, framing.FRAMER, [source], "bool", frame_size=size, frame_step=step, prefill=prefill)


def stacker(model, channels, left, right, step):
    options = {"stacker_left_context": left, "stacker_right_context": right, "stacker_step": step}
    return add_pair(
        model, framing.STACKER, [model.input((channels,), "int16")], "bool", num_channels=channels, **options
    )


def delay(model, shape, length):
    return model.add(framing.DELAY, [model.input(shape, "int16")], delay_length=length)


def overlap_add(model, dtype, shape, step):
    return model.add(framing.OVERLAP_ADD, [model.input(shape, dtype)], T=STORED_TYPES[dtype], frame_step=step)


def circular_buffer(model, slots, cycles, slot=(2, 3)):
    source = model.input((1, 1, *slot), "int8", 0.5, 7)
    return add_pair(model, framing.CIRCULAR_BUFFER, [source], "bool", (1, slots, *slot), cycles_max=cycles)


def of_every_size(graph, count=12, seed=0):
    """Samples whose integers have all bit lengths, where uniform ones would all be huge."""
    rng = np.random.default_rng(seed)

    def draw(tensor, sample):
        if tensor.dtype.kind == "f":
            return rng.normal(size=tensor.shape).astype(tensor.dtype)
        bounds = np.iinfo(tensor.dtype)
        values = rng.integers(bounds.min, bounds.max, tensor.shape, tensor.dtype, endpoint=True)
        return np.asarray(values >> rng.integers(0, bounds.bits, tensor.shape if sample % 2 else (), tensor.dtype))

    return [[draw(tensor, sample) for tensor in graph.inputs] for sample in range(count)]


def values_near_ties():
    """For roots of every bit length: the square, the last value that rounds down to it, and their neighbours."""
    roots = {max(2**bits + step, 0) for bits in range(33) for step in (-2, -1, 0, 1, 2**bits // 3, 2**bits * 5 // 12)}
    values = {root * root + excess + step for root in roots for excess in (0, root) for step in (-1, 0, 1)}
    return np.array(sorted(value for value in values if 0 <= value < 2**64), np.uint64)

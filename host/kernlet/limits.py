"""Sizes past which input is refused at once. Each is far above any model that fits a microcontroller."""

MEBIBYTE = 1 << 20

FILE_BYTES = 64 * MEBIBYTE
UNPACKED_IMAGE_BYTES = 256 * MEBIBYTE
OPERATORS = 10_000
TENSORS = 50_000
RANK = 8
TENSOR_BYTES = 64 * MEBIBYTE
ARENA_BYTES = 256 * MEBIBYTE
PAYLOAD_BYTES = 128 * MEBIBYTE
SUBGRAPH_DEPTH = 8
DATA_BYTES = 1024 * MEBIBYTE  # of one file of samples
IMAGE_PIXELS = 90_000_000
SAMPLE_RATE = 768_000
WINDOW_SAMPLES = 8192  # of an audio front end's window, transform or stride
CLIP_SAMPLES = 64_000_000  # over an hour at 16 kHz

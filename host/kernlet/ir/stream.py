"""How a graph with an audio front end takes sound, and when it has a result."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

HAS_RESULT = "has_result"  # the name of such a graph's last output


@dataclass(frozen=True)
class Stream:
    """Each invocation takes one stride. Frame i covers the samples from i * stride to i * stride + window."""

    sample_rate: int
    window: int  # in samples
    stride: int
    frames: int  # that the model takes for its first result
    every: int  # frames from one result to the next
    padding: str = "none"  # what the features' library puts half a window of around a clip: "zeros" or "reflect"

    def __post_init__(self) -> None:
        sizes = (self.sample_rate, self.window, self.stride, self.frames, self.every)
        if not 0 < min(sizes) <= max(sizes) < 1 << 31 or self.padding not in ("none", "zeros", "reflect"):
            raise ValueError(f"there can be no {self}")

    @property
    def first_frame(self) -> int:
        """How many strides fill the first window."""
        return -(-self.window // self.stride)

    @property
    def margin(self) -> int:
        """The samples of padding at each end of a clip."""
        return 0 if self.padding == "none" else self.window // 2

    @property
    def shortest_clip(self) -> int:
        """The fewest samples that give a result."""
        return max((self.frames - 1) * self.stride + self.window - 2 * self.margin, 1)

    def strides_for(self, results: int) -> int:
        return self.first_frame + self.frames - 1 + (results - 1) * self.every

    def strides_in(self, samples: int) -> int:
        """How many strides compute every frame that lies wholly in a clip and its padding."""
        spare = samples + 2 * self.margin - self.window
        return spare // self.stride + self.first_frame if spare >= 0 else 0

    def split(self, clip: NDArray[np.int16]) -> NDArray[np.int16]:
        """[strides, stride]. Zeros fill up the last stride, and no frame covers them."""
        count = self.strides_in(len(clip))
        padded = np.pad(clip, self.margin, "reflect" if self.padding == "reflect" and len(clip) else "constant")
        return np.pad(padded, (0, self.stride))[: count * self.stride].reshape(count, self.stride)

    def seconds_at(self, strides: int) -> float:
        """Where in the clip the frame ends that this many strides complete."""
        return ((strides - self.first_frame) * self.stride + self.window - self.margin) / self.sample_rate

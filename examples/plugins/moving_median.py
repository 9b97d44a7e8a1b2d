"""A custom operator in C, with state and scratch: the median of each channel's last few readings."""

import numpy as np

import kernlet


class MovingMedian(kernlet.Plugin):
    name = "MovingMedian"
    takes_stored_values = True  # a median needs no real values
    c_file, c_function, c_check = "moving_median.c", "moving_median", "moving_median_fits"

    class Options:
        window: int

    def shapes(self):
        (x,), (y,) = self.inputs, self.outputs
        if x.dtype != np.int16 or (x.dtype, x.scale, x.zero_point) != (y.dtype, y.scale, y.zero_point):
            raise ValueError("the input and the output must be int16, with one scale")
        if not 0 < self.options.window < 256 or self.options.window % 2 == 0:
            raise ValueError("the window must be odd, and below 256")
        return [x.shape]

    def parameters(self):
        return np.uint32(self.options.window)

    def scratch_bytes(self):
        return 2 * self.options.window

    def initial_state(self):
        return np.full((self.options.window, *self.inputs[0].shape), self.inputs[0].zero_point, np.int16)

    def evaluate(self, x):
        self.state = np.concatenate([self.state[1:], [x]])
        return np.median(self.state, axis=0)

"""A custom operator whose body is other operators, so that it needs no C."""

import numpy as np

import kernlet


class Softplus(kernlet.Plugin):
    name = "Softplus"

    class Options:
        beta: float = 1.0

    def shapes(self):
        if self.options.beta <= 0:
            raise ValueError("beta must be positive")
        return [self.inputs[0].shape]

    def evaluate(self, x):
        return np.logaddexp(0, self.options.beta * x) / self.options.beta

    def body(self, x):
        beta = self.options.beta
        return kernlet.relu(x) + kernlet.log(1 + kernlet.exp(-abs(beta * x))) / beta

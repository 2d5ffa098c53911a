"""Instance norm in two float32 passes over (images, channels, elements), as steps that can be replaced."""

import dataclasses
from collections.abc import Callable

import numpy as np

from . import memory
from .formats import rounded, widened


def planes_of(input):
    return widened(input).reshape(*input.shape[:2], -1)


def total(terms):
    return terms.sum(axis=2, keepdims=True)


def average(terms):
    return total(terms) / terms.shape[2]


@dataclasses.dataclass(frozen=True)
class Norm:
    input: Callable = memory.as_given
    scale: Callable = memory.as_given
    bias: Callable = memory.as_given
    planes: Callable = planes_of
    weights: Callable = lambda weights: widened(weights)[:, None]
    mean: Callable = average
    variance: Callable = lambda x, mean: average(np.square(x - mean))
    moments: Callable | None = None
    inverse: Callable = lambda variance, epsilon: 1 / np.sqrt(variance + epsilon)
    apply: Callable = lambda x, mean, inverse, scale, bias: (x - mean) * inverse * scale + bias
    narrow: Callable = rounded
    allocate: Callable = lambda input: np.empty(input.shape, input.dtype)
    store: Callable = memory.store
    afterwards: Callable = memory.nothing

    def statistics(self, input, epsilon):
        x = self.planes(self.input(input))
        mean, variance = self.moments(x) if self.moments else (mean := self.mean(x), self.variance(x, mean))
        return x, mean, self.inverse(variance, epsilon)

    def __call__(self, input, scale, bias, epsilon):
        output = self.allocate(input)
        y = self.apply(*self.statistics(input, epsilon), self.weights(self.scale(scale)), self.weights(self.bias(bias)))
        self.store(output.reshape(*input.shape[:2], -1), self.narrow(y, input.dtype).reshape(*input.shape[:2], -1))
        self.afterwards(input, scale, bias)
        return output


@dataclasses.dataclass(frozen=True)
class NormBackward:
    forward: Norm = Norm()
    grad_output: Callable = memory.as_given
    normal: Callable = lambda x, mean, inverse: (x - mean) * inverse
    total: Callable = total
    project: Callable = lambda g, z, mean_g, mean_gz: g - mean_g - z * mean_gz
    over_images: Callable = lambda sums: sums.sum(axis=0, dtype=np.float64)
    store: Callable = memory.store
    store_weights: Callable = memory.store
    afterwards: Callable = memory.nothing

    def __call__(self, grad_output, input, scale, bias, epsilon):
        results = [np.empty(each.shape, each.dtype) for each in (input, scale, bias)]
        x, mean, inverse = self.forward.statistics(input, epsilon)
        z, g = self.normal(x, mean, inverse), self.forward.planes(self.grad_output(grad_output))
        sum_g, sum_gz = self.total(g), self.total(g * z)
        projected = self.project(g, z, sum_g / x.shape[2], sum_gz / x.shape[2])
        self.store(results[0].reshape(x.shape), projected * inverse * self.forward.weights(self.forward.scale(scale)))
        self.store_weights(results[1], self.over_images(sum_gz[..., 0]))
        self.store_weights(results[2], self.over_images(sum_g[..., 0]))
        self.afterwards(grad_output, input)
        return results

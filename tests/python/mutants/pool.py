"""ROI pool as steps that can be replaced.

Each cell has a key: its rank in the high half, and its place in the low half. The greatest key of a window wins.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from . import memory
from .formats import widened

PLACES = (1 << 31) - 1


def half_away(values):
    return np.trunc(values + np.copysign(0.5, values, dtype=np.float64))


def exact_corners(coordinates, scale):
    x, head = coordinates.astype(np.float64), float(np.float32(scale))
    product = x * scale
    error = (x * head - product) + x * (scale - head)
    rounds_away = np.where(abs(product) % 1 == 0.5, error * product >= 0, abs(product) % 1 > 0.5)
    return np.trunc(product) + np.copysign(rounds_away, product)


def exact_edges(size, bins):
    steps = size * np.arange(bins + 1)
    return steps[:, :-1] // bins, -(-steps[:, 1:] // bins)


def rounded_edges(dtype):
    def edges(size, bins):
        steps = (size.astype(dtype) / dtype(bins) * np.arange(bins + 1).astype(dtype)).astype(np.float64)
        return np.floor(steps[:, :-1]).astype(np.int64), np.ceil(steps[:, 1:]).astype(np.int64)

    return edges


def total_order(values):
    bits = values.view(np.int32)
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


def rank(values):
    return total_order(np.fmax(values + 0, -np.inf))


def runs(starts, lengths, step=1):
    """The indices of all the runs one after another, and where each run begins among them."""
    firsts = np.cumsum(lengths) - lengths
    return np.repeat(starts - firsts * step, lengths) + np.arange(0, lengths.sum() * step, step), firsts


def every_cell(keys, image, top, bottom, left, right):
    _, height, width, channels = keys.shape
    rows, first_rows = runs((image * height + top) * width + left, bottom - top, width)
    cells, first_cells = runs(rows, np.repeat(right - left, bottom - top))
    return np.maximum.reduceat(keys.reshape(-1, channels).take(cells, axis=0), first_cells[first_rows])


@dataclasses.dataclass(frozen=True)
class Pool:
    input: Callable = memory.as_given
    rois: Callable = memory.as_given
    image: Callable = lambda column: column.astype(np.int64)
    corners: Callable = exact_corners
    size: Callable = lambda first, last: np.maximum(last - first + 1, 1)
    edges: Callable = exact_edges
    clip: Callable = lambda begin, end, cells: (np.maximum(begin, 0), np.minimum(end, cells))
    rank: Callable = rank
    place: Callable = lambda cells: PLACES - cells
    maxima: Callable = every_cell
    start: float = -np.inf
    empty: float = 0
    index: Callable = memory.as_given
    store: Callable = memory.store
    store_argmax: Callable = memory.store
    afterwards: Callable = memory.nothing

    def spans(self, first, last, bins, cells):
        begin, end = self.edges(self.size(first, last), bins)
        return self.clip(first + begin, first + end, cells)

    def winners(self, input, rois, output_size, spatial_scale):
        """The image of each box, and the output and the argmax."""
        images, channels, height, width = input.shape
        rois = self.rois(rois)
        image = self.image(rois[:, 0]).clip(0, images - 1)
        x1, y1, x2, y2 = self.corners(rois[:, 1:], spatial_scale).astype(np.int64).T[..., None]
        top, bottom = self.spans(y1, y2, output_size[0], height)
        left, right = self.spans(x1, x2, output_size[1], width)
        output = np.full((len(rois), *output_size, channels), self.empty, input.dtype)
        argmax = np.full(output.shape, -1, np.int32)
        roi, row, column = bins = np.nonzero((top < bottom)[:, :, None] & (left < right)[:, None])
        if len(roi):
            x = np.ascontiguousarray(self.input(input).transpose(0, 2, 3, 1))
            keys = self.rank(widened(x)).astype(np.int64) << 32
            keys |= self.place(np.arange(height * width)).reshape(height, width, 1)
            best = self.maxima(keys, image[roi], top[roi, row], bottom[roi, row], left[roi, column], right[roi, column])
            cell, won = self.place(best & PLACES), best >> 32 > rank(np.float32([self.start]))
            values = x.take((image[roi, None] * height * width + cell) * channels + np.arange(channels))
            output[bins] = np.where(won, values, x.dtype.type(self.start))
            argmax[bins] = np.where(won, self.index(cell), -1)
        return image, output.transpose(0, 3, 1, 2), argmax.transpose(0, 3, 1, 2)

    def __call__(self, input, rois, output_size, spatial_scale):
        shape = (len(rois), input.shape[1], *output_size)
        output, argmax = np.empty(shape, input.dtype), np.empty(shape, np.int32)
        _, values, cells = self.winners(input, rois, output_size, spatial_scale)
        self.store(output, values)
        self.store_argmax(argmax, cells)
        self.afterwards(input, rois, spatial_scale)
        return output, argmax


def scatter(cells, gradients, size, dtype=np.float32):
    sums = np.zeros(size, dtype)
    np.add.at(sums, cells, gradients.astype(dtype))
    return sums


@dataclasses.dataclass(frozen=True)
class PoolBackward:
    forward: Pool = Pool()
    grad_output: Callable = memory.as_given
    counts: Callable = lambda argmax: argmax >= 0
    sums: Callable = scatter
    store: Callable = memory.store

    def __call__(self, grad_output, input, rois, output_size, spatial_scale):
        grad_input = np.empty(input.shape, input.dtype)
        image, _, argmax = self.forward.winners(input, rois, output_size, spatial_scale)
        plane = image[:, None] * input.shape[1] + np.arange(input.shape[1])
        cells, counted = plane[..., None, None] * input[0, 0].size + argmax, self.counts(argmax)
        sums = self.sums(cells[counted], self.grad_output(grad_output)[counted], input.size)
        self.store(grad_input, sums.reshape(input.shape))
        return grad_input

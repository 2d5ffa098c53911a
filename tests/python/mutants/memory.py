"""Ways to misread and miswrite an array. None of them leaves the memory that the array spans."""

import math

import numpy as np
from numpy.lib.stride_tricks import as_strided


def as_given(array):
    return array


def nothing(*_):
    pass


def store(output, values):
    output[...] = values


def _strides(array):
    return [stride // array.itemsize for stride in array.strides]


def _read(array, strides):
    if strides == _strides(array):
        return array
    last = sum((extent - 1) * stride for extent, stride in zip(array.shape, _strides(array), strict=True))
    offsets = sum(index * stride for index, stride in zip(np.indices(array.shape, sparse=True), strides, strict=True))
    return as_strided(array, (last + 1,), (array.itemsize,)).take(offsets, mode="clip")


def as_contiguous(array):
    if array.flags.c_contiguous:
        return array
    return _read(array, [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)])


def packed_along(axis):
    """Derives one stride from the next, as if there were no gap between them."""

    def read(array):
        if array.flags.c_contiguous:
            return array
        strides = _strides(array)
        strides[axis] = 1 if axis == -1 else strides[axis + 1] * array.shape[axis + 1]
        return _read(array, strides)

    return read


def dense_as_contiguous(array):
    """Copies a view that has gaps, and takes any other to be in C order."""
    order = np.argsort(array.strides, kind="stable")[::-1]
    return as_contiguous(array) if array.transpose(order).flags.c_contiguous else array


def broadcast_as_contiguous(array):
    """Takes a stride of 0 to mean that none was given."""
    return as_contiguous(array) if 0 in array.strides else array


def is_channels_last(array, *_):
    return not array.flags.c_contiguous and np.moveaxis(array, 1, -1).flags.c_contiguous


def aligned_to(size):
    """Vector loads, which drop the low bits of the address."""

    def read(array):
        early = array.ctypes.data % size // array.itemsize
        return np.roll(array, early) if early and array.flags.c_contiguous else array

    return read


def offsets_in(dtype):
    def read(array):
        fits = array.size <= np.iinfo(dtype).max
        return array if fits else array.take(np.arange(array.size).astype(dtype)).reshape(array.shape)

    return read


def stores(part):
    def write(output, values):
        output[part] = values[part]

    return write


def stores_first(count):
    """`count` gives the number of elements that the grid covers, from the number that there are."""

    def write(output, values):
        covered = count(output.size)
        output.reshape(-1)[:covered] = values.reshape(-1)[:covered]

    return write


def accumulate(output, values):
    output += values.astype(output.dtype)


def cached_by_shape():
    """Converts an argument when its shape changes, and otherwise reuses the last copy."""
    last = [np.empty(0)]

    def read(array):
        if last[0].shape != array.shape:
            last[0] = array.copy()
        return last[0]

    return read

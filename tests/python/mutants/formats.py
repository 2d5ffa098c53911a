"""Conversions between formats, right and wrong."""

import numpy as np


def widened(values):
    return np.ascontiguousarray(values, np.float32)


def rounded(values, dtype):
    return values.astype(dtype)


def through(dtype, values):
    return np.asarray(values).astype(dtype).astype(np.float32)


def in_half(values):
    return through(np.float16, values)


def truncated(values, dtype):
    nearest = values.astype(dtype)
    return (nearest.view(np.uint16) - (abs(widened(nearest)) > abs(values))).view(dtype)


def flushed(values):
    return np.where(abs(values) < 2.0**-14, values * 0, values)

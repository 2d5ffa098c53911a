"""Right instance norms."""

import numpy as np

from .norm import Norm, NormBackward, average, total
from .subject import Subject


def padded(x, multiple):
    blocks = np.zeros((*x.shape[:2], -(-x.shape[2] // multiple) * multiple), x.dtype)
    blocks[..., : x.shape[2]] = x
    return blocks


def merged(count, mean, squares):
    """Joins the moments along the last axis in a tree, by Chan's update."""
    while len(count) > 1:
        kept = (len(count) + 1) // 2
        left, right = np.s_[..., : len(count) - kept], np.s_[..., kept:]
        delta, share = mean[right] - mean[left], count[right] / (count[left] + count[right])
        mean[left] += delta * share
        squares[left] += squares[right] + delta * delta * (count[left] * share)
        count[left] += count[right]
        count, mean, squares = count[:kept], mean[..., :kept], squares[..., :kept]
    return mean, squares / count


def chan(x):
    return merged(np.ones(x.shape[2], x.dtype), x.copy(), np.zeros_like(x))


def welford(x, steps=16):
    lanes = -(-x.shape[2] // steps)
    count, (mean, squares) = np.zeros(lanes, x.dtype), np.zeros((2, *x.shape[:2], lanes), x.dtype)
    for start in range(0, x.shape[2], lanes):
        terms = x[..., start : start + lanes]
        live = np.s_[..., : terms.shape[2]]
        count[live] += 1
        delta = terms - mean[live]
        mean[live] += delta / count[live]
        squares[live] += delta * (terms - mean[live])
    return merged(count, mean, squares)


def blocked(x, block=32):
    def mean_of(terms):
        return total(terms.reshape(*x.shape[:2], -1, block).sum(axis=3)) / x.shape[2]

    blocks = padded(x, block)
    mean = mean_of(blocks)
    return mean, mean_of(np.where(np.arange(blocks.shape[2]) < x.shape[2], np.square(blocks - mean), 0))


def channels_last(x):
    rows = np.ascontiguousarray(x.transpose(0, 2, 1))
    mean = rows.cumsum(axis=1)[:, -1:] / x.shape[2]
    variance = np.square(rows - mean).cumsum(axis=1)[:, -1:] / x.shape[2]
    return mean.transpose(0, 2, 1), variance.transpose(0, 2, 1)


def shifted_one_pass(x):
    shifted = x.astype(np.float64) - x[..., :1]
    offset = average(shifted)
    return (x[..., :1] + offset).astype(x.dtype), (average(shifted * shifted) - offset * offset).astype(x.dtype)


def folded(x, mean, inverse, scale, bias):
    slope = scale * inverse
    return x * slope + (bias - mean * slope)


def subject(forward, backward=None, **options):
    return Subject("instance_norm", forward, options, backward)


IN_DOUBLE = Norm(planes=lambda input: np.ascontiguousarray(input, np.float64).reshape(*input.shape[:2], -1))

TWO_PASS = subject(Norm())
BFLOAT16 = subject(Norm(), dtype="bfloat16", weights_dtype="float32")
BACKWARD = subject(Norm(), NormBackward())

RIGHT = {
    "two passes": TWO_PASS,
    "two passes in bfloat16": BFLOAT16,
    "Welford": subject(Norm(moments=welford)),
    "Chan": subject(Norm(moments=chan)),
    "blocks with a masked tail": subject(Norm(moments=blocked)),
    "folded": subject(Norm(apply=folded)),
    "channels last inside": subject(Norm(moments=channels_last), sum_depth="any"),
    "in place": subject(Norm(allocate=np.ascontiguousarray)),
    "float64": subject(IN_DOUBLE, accuracy="tight"),
    "shifted one pass": subject(Norm(moments=shifted_one_pass)),
    "backward": BACKWARD,
}

"""Plain references, each with a right kernel in float32 and faulty ones, for `sweep(reference, kernel, like=...)`."""

import dataclasses
import functools
import math
from collections.abc import Callable

import numpy as np
import roi_align

RANDOM = np.random.default_rng(1)
X, Y = RANDOM.normal(size=(2, 6, 96)).astype(np.float16)
W, B = RANDOM.normal(size=(2, 96)).astype(np.float16)


def half(x):
    return x.astype(np.float16).astype(np.float32)


def mean(x):
    return x.mean(-1, keepdims=True)


def total(x):
    return x.sum(-1, keepdims=True)


def top(x):
    return x.max(-1, keepdims=True)


def in_float32(function):
    def kernel(*arguments):
        wide = [
            each.astype(np.float32) if getattr(each, "dtype", None) == arguments[0].dtype else each
            for each in arguments
        ]
        results = function(*wide)
        return (
            tuple(each.astype(arguments[0].dtype) for each in results)
            if isinstance(results, tuple)
            else results.astype(arguments[0].dtype)
        )

    return kernel


def softmax(x, shift=top, sum=total, stored=lambda e: e):
    e = stored(np.exp(x - shift(x)))
    return e / sum(e)


def online_softmax(x, guards=True, rescales=True):
    best, running = np.full((len(x), 1), -np.inf, np.float32), np.zeros((len(x), 1), np.float32)
    for block in np.array_split(x, min(4, x.shape[-1]), -1):
        raised = np.maximum(best, top(block))
        safe = np.where(raised == -np.inf, 0, raised) if guards else raised
        running = running * (np.exp(best - safe) if rescales else 1) + total(np.exp(block - safe))
        best = raised
    return np.exp(x - best) * (1 / running)


def log_softmax(x):
    return x - top(x) - np.log(total(np.exp(x - top(x))))


def rms_norm(x, w, epsilon=1e-5, squares=np.square):
    return x / np.sqrt(mean(squares(x)) + epsilon) * w


def layer_norm(x, w, b, epsilon=1e-5, variance=lambda x: x.var(-1, keepdims=True)):
    return (x - mean(x)) / np.sqrt(variance(x) + epsilon) * w + b


def group_norm(x, groups, w, b, epsilon, **options):
    normalised = layer_norm(x.reshape(len(x), groups, -1), 1, 0, epsilon, **options)
    return normalised.reshape(x.shape) * w[:, None, None] + b[:, None, None]


def cross_entropy(x, target):
    return -np.take_along_axis(log_softmax(x), target[:, None], -1)[:, 0]


def swiglu(gate, up):
    return gate / (1 + np.exp(-gate)) * up


def add_and_norm(x, residual, w):
    added = x + residual
    return rms_norm(added, w), added


def rotary(x, cos, sin, sign=-1):
    first, second = np.split(x, 2, -1)
    return x * cos + np.concatenate([sign * second, first], -1) * sin


def gelu(x, cubic=0.044715):
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + cubic * x**3)))


def masked_softmax(x, keep, scale):
    return softmax(np.where(keep, x * scale, -np.inf))


def adam(p, m, v):
    return p - 1e-3 * m / (np.sqrt(v) + 1e-8)


def smoothed(x, mode="constant"):
    padded = np.pad(x, ((0, 0), (1, 1)), mode)
    return (padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]) / 4


@dataclasses.dataclass(frozen=True)
class Case:
    operation: Callable | str
    like: tuple | None
    right: Callable
    faulty: dict[str, Callable]


CASES = {
    "softmax": Case(
        "softmax",
        None,
        online_softmax,
        {
            "no shift": lambda x: softmax(x, shift=lambda x: 0),
            "a shift that starts from zero": lambda x: softmax(x, shift=lambda x: np.maximum(top(x), 0)),
            "exponentials in half": lambda x: softmax(x, stored=half),
            "the sum in half": lambda x: softmax(x, sum=lambda e: half(total(e))),
            "a masked block poisons the row": lambda x: online_softmax(x, guards=False),
            "a missed rescale": lambda x: online_softmax(x, rescales=False),
            "at most 65,536 columns": lambda x: softmax(x, sum=lambda e: total(e[:, :65536])),
        },
    ),
    "log_softmax": Case(
        "log_softmax",
        None,
        log_softmax,
        {
            "the logarithm of a softmax": lambda x: np.log(softmax(x)),
            "the logarithm in half": lambda x: x - top(x) - half(np.log(total(np.exp(x - top(x))))),
        },
    ),
    "rms_norm": Case(
        "rms_norm",
        None,
        lambda x, w, e: x * w * (1 / np.sqrt(mean(x * x) + e)),
        {
            "squares in half": lambda *all: rms_norm(*all, squares=lambda x: half(x * x)),
            "epsilon outside the root": lambda x, w, e: x / (np.sqrt(mean(x * x)) + e) * w,
            "a cast before the weight": lambda x, w, e: half(rms_norm(x, 1, e)) * w,
            "a tail that is dropped": lambda *all: rms_norm(
                *all, squares=lambda x: x * x * (np.arange(x.shape[-1]) < max(x.shape[-1] // 8 * 8, 8))
            ),
        },
    ),
    "layer_norm": Case(
        "layer_norm",
        None,
        layer_norm,
        {
            "one-pass variance": lambda *all: layer_norm(
                *all, variance=lambda x: np.maximum(mean(x * x) - mean(x) ** 2, 0)
            ),
            "n - 1": lambda *all: layer_norm(
                *all, variance=lambda x: total((x - mean(x)) ** 2) / max(x.shape[-1] - 1, 1)
            ),
        },
    ),
    "group_norm": Case(
        "group_norm",
        None,
        group_norm,
        {
            "a group for each channel": lambda x, groups, *rest: group_norm(x, x.shape[1], *rest),
            "one-pass variance": functools.partial(
                group_norm, variance=lambda x: np.maximum(mean(x * x) - mean(x) ** 2, 0)
            ),
            "a fixed epsilon": lambda x, groups, w, b, epsilon: group_norm(x, groups, w, b, 1e-5),
        },
    ),
    "roi_align": Case(
        "roi_align",
        None,
        roi_align.forward,
        {
            fault: functools.partial(roi_align.forward, fault=fault)
            for fault in ("never aligned", "no least size", "too few samples", "points in half", "no margin")
        },
    ),
    "cross_entropy": Case(
        "cross_entropy",
        None,
        cross_entropy,
        {
            "the logarithm of a softmax": lambda x, t: -np.log(softmax(x))[np.arange(len(t)), t],
            "a target in 16 bits": lambda x, t: cross_entropy(x, t % 65536),
        },
    ),
    "swiglu": Case(
        "swiglu",
        None,
        swiglu,
        {
            "SiLU in half": lambda gate, up: half(swiglu(gate, 1)) * up,
            "exp overflows": lambda gate, up: gate * np.exp(gate) / (1 + np.exp(gate)) * up,
        },
    ),
    "add and norm": Case(
        add_and_norm,
        (X, Y, W),
        add_and_norm,
        {
            "the sum is stored first": lambda x, r, w: (rms_norm(half(x + r), w), x + r),
            "the second result is the input": lambda x, r, w: (rms_norm(x + r, w), x),
        },
    ),
    "rotary": Case(rotary, (X, W, B), rotary, {"a lost sign": lambda *all: rotary(*all, sign=1)}),
    "gelu": Case(gelu, (X,), gelu, {"a short constant": lambda x: gelu(x, 0.0447)}),
    "masked softmax": Case(
        masked_softmax,
        (X, Y > -1, 0.125),
        masked_softmax,
        {
            "a finite mask": lambda x, keep, scale: softmax(np.where(keep, x * scale, -1e3)),
        },
    ),
    "smoothing": Case(smoothed, (X,), smoothed, {"edges repeated": lambda x: smoothed(x, "edge")}),
    "running sum": Case(
        lambda x: np.cumsum(x, 0),
        (X,),
        lambda x: np.cumsum(x, 0),
        {"in half": lambda x: np.cumsum(x.astype(np.float16), 0)},
    ),
    "column means": Case(
        lambda x: x.mean(0),
        (X,),
        lambda x: x.T.copy().sum(1) * np.float32(1 / len(x)),
        {"a stored sum": lambda x: half(x.sum(0)) / len(x)},
    ),
    "unit rows": Case(
        lambda x: x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-6),
        (X,),
        lambda x: x * (1 / np.maximum(np.sqrt(total(x * x)), 1e-6)),
        {"no floor": lambda x: x / np.sqrt(total(x * x))},
    ),
    "soft cap": Case(
        lambda x: 30 * np.tanh(x / 30),
        (X,),
        lambda x: 30 * np.tanh(x * (1 / 30)),
        {
            "tanh overflows": lambda x: 30 * np.expm1(x / 15) / (np.exp(x / 15) + 1),
        },
    ),
    "leaky clamp": Case(
        lambda x: np.clip(np.where(x > 0, x, 0.1 * x), -1, 6),
        (X,),
        lambda x: np.minimum(np.maximum(x, np.maximum(0.1 * x, -1)), 6),
        {
            "the slope in half": lambda x: np.clip(np.where(x > 0, x, half(np.float32(0.1)) * x), -1, 6),
        },
    ),
    "an Adam step": Case(
        adam,
        (X, Y, X * X),
        adam,
        {
            "no epsilon": lambda p, m, v: p - 1e-3 * m / np.sqrt(v),
            "epsilon inside the root": lambda p, m, v: p - 1e-3 * m / np.sqrt(v + 1e-8),
        },
    ),
    "embedding": Case(
        lambda table, rows: table[rows] * 1.5,
        (X, np.array([0, 5, 2])),
        lambda table, rows: 1.5 * table[rows],
        {
            "a row in 8 bits": lambda table, rows: 1.5 * table[rows % 256],
        },
    ),
}

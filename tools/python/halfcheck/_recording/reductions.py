"""Functions over axes, and the layers that are made of them."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._options import type_name
from .moves import reshape, viewed
from .pointwise import cast_to, clamp, where
from .traced import FUNCTIONS, Recording, Traced, known_as, unsupported

Axes = int | Sequence[int] | None


def _along(x: Traced, axis: Axes, step: Callable[[Traced], Traced], keepdims: bool = True) -> Traced:
    """`step` works on the last axis, and leaves it as it is or with one element. This makes it work on any."""
    axes = (
        list(range(x.ndim))
        if axis is None or (x.recording.is_torch and axis in ((), []))
        else sorted(range(x.ndim)[k] for k in np.atleast_1d(axis))
    )
    last = range(x.ndim - len(axes), x.ndim)
    was_shared = x.is_shared
    moved = viewed(x, lambda dense: np.moveaxis(dense, axes, last))
    x.is_shared = was_shared
    kept = moved.shape[: last.start]
    done = step(reshape(x.recording, moved, (*kept, -1)))
    if done.shape[-1] == 1:
        done = reshape(x.recording, done, (*kept, *[1] * len(axes) * keepdims))
    else:
        done = reshape(x.recording, done, moved.shape)
    result = viewed(done, lambda dense: np.moveaxis(dense, last, axes)) if keepdims else done
    result.is_shared = False
    return result


def _reduction(reduced: Callable[[Traced], Any]) -> Callable[..., Traced]:
    def function(
        r: Recording, x: Traced, axis: Axes = None, third: Any = None, keepdims: bool = False, dtype: object = None
    ) -> Traced:
        """The third is PyTorch's `keepdim`, or NumPy's `dtype`. Which float a sum is in changes no bound."""
        held_in = dtype if r.is_torch or third is None else third
        if held_in is not None and "float" in x.type_name and "float" not in type_name(held_in):
            unsupported("a sum of floats in an integer type")
        return _along(x, axis, reduced, keepdims or (r.is_torch and bool(third)))

    return function


def _greatest(x: Traced) -> Traced:
    return x.recording.apply("greatest", x)


def _sum(x: Traced) -> Traced:
    return x.recording.apply("sum", x)


def _mean(x: Traced) -> Traced:
    return x.recording.apply("mean", x)


FUNCTIONS.update(
    sum=_reduction(_sum),
    mean=_reduction(_mean),
    amax=_reduction(_greatest),
    amin=_reduction(lambda x: -_greatest(-x)),
    logsumexp=_reduction(lambda x: x.recording.apply("log_sum_exp", x)),
)


class _ValuesAndIndices:
    def __init__(self, values: Traced) -> None:
        self.values = values

    def __getitem__(self, position: int) -> Any:
        return (self.values, self)[position]

    def __getattr__(self, name: str) -> Any:
        unsupported("the indices of a maximum or a minimum")


def _extreme(of_two: str, along: str) -> Callable[..., Any]:
    def function(r: Recording, x: Traced, axis: Any = None, keepdims: bool = False) -> Any:
        if r.is_torch and hasattr(axis, "shape"):
            return FUNCTIONS[of_two](r, x, axis)
        values = FUNCTIONS[along](r, x, axis, keepdims=keepdims)
        return _ValuesAndIndices(values) if r.is_torch and axis is not None else values

    return function


FUNCTIONS.update(max=_extreme("maximum", "amax"), min=_extreme("minimum", "amin"))


@known_as("var")
def _variance(
    r: Recording,
    x: Traced,
    axis: Axes = None,
    *,
    keepdims: bool = False,
    ddof: int | None = None,
    unbiased: bool = True,
    correction: int | None = None,
    dtype: object = None,
) -> Traced:
    if isinstance(axis, bool):
        unsupported("a variance whose first argument is `unbiased`")
    lost = next((each for each in (ddof, correction) if each is not None), int(r.is_torch and unbiased))

    def of_rows(rows: Any) -> Any:
        centred = rows - _mean(rows)
        return _mean(centred * centred) if lost == 0 else _sum(centred * centred) / max(rows.shape[-1] - lost, 0)

    return _along(x, axis, of_rows, keepdims)


@known_as("std")
@functools.wraps(_variance)
def _deviation(r: Recording, *arguments: Any, **keywords: Any) -> Traced:
    return r.apply("sqrt", _variance(r, *arguments, **keywords))


@known_as("norm", "vector_norm")
def _norm(
    r: Recording, x: Traced, ord: Any = None, axis: Axes = None, keepdims: bool = False, p: Any = "fro"
) -> Traced:
    order = p if ord is None else ord
    norms: dict[Any, Callable[[Any], Any]] = {
        1: lambda rows: _sum(abs(rows)),
        2: lambda rows: _sum(rows * rows).sqrt(),
        math.inf: lambda rows: _greatest(abs(rows)),
    }
    norms["fro"] = norms[2]
    if order not in norms or (
        x.ndim > 1 and not isinstance(axis, int) and (ord not in (None, "fro") or order not in (2, "fro"))
    ):
        unsupported(f"a norm of the order {order!r}")
    return _along(x, axis, norms[order], keepdims)


@known_as("normalize")
def _normalize(r: Recording, x: Any, p: Any = 2, axis: int = 1, eps: float = 1e-12) -> Any:
    return x / clamp(r, _norm(r, x, p, axis, True), eps)


@known_as("cumsum")
def _cumulative_sum(r: Recording, x: Traced, axis: int | None = None, dtype: object = None) -> Traced:
    return _along(reshape(r, x, -1) if axis is None else x, axis or 0, lambda rows: r.apply("running_sum", rows))


def _over_axis(name: str) -> Callable[..., Traced]:
    def function(r: Recording, x: Traced, axis: int, dtype: object = None) -> Traced:
        return cast_to(r, _along(x, axis, lambda rows: r.apply(name, rows)), dtype)

    return function


FUNCTIONS.update(softmax=_over_axis("softmax"), log_softmax=_over_axis("log_softmax"))


def _affine(normalised: Any, weight: Any, bias: Any) -> Any:
    scaled = normalised if weight is None else normalised * weight
    return scaled if bias is None else scaled + bias


def _normalised(r: Recording, name: str, x: Traced, shape: Sequence[int], epsilon: float) -> Traced:
    if x.shape[x.ndim - len(shape) :] != tuple(shape):
        raise ValueError(f"the shape {x.shape} does not end in {tuple(shape)}")
    return _along(x, range(-len(shape), 0), lambda rows: r.apply(name, rows, number=epsilon))


@known_as("layer_norm")
def _layer_norm(
    r: Recording, x: Traced, normalized_shape: Sequence[int], weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> Any:
    return _affine(_normalised(r, "layer_norm", x, normalized_shape, eps), weight, bias)


@known_as("rms_norm")
def _rms_norm(
    r: Recording, x: Traced, normalized_shape: Sequence[int], weight: Any = None, eps: float | None = None
) -> Any:
    if eps is None:
        unsupported("rms_norm without eps, whose default differs among versions of PyTorch")
    return _affine(_normalised(r, "rms_norm", x, normalized_shape, eps), weight, None)


@known_as("group_norm")
def _group_norm(
    r: Recording, x: Traced, num_groups: int, weight: Any = None, bias: Any = None, eps: float = 1e-5
) -> Any:
    if x.shape[1] % num_groups != 0:
        raise ValueError(f"{x.shape[1]} channels do not make {num_groups} groups")
    normalised = reshape(r, r.apply("layer_norm", reshape(r, x, (x.shape[0], num_groups, -1)), number=eps), x.shape)
    along = (-1, *[1] * (x.ndim - 2))
    return _affine(
        normalised,
        *(None if each is None else reshape(r, r.apply("folded", r.lift(each)), along) for each in (weight, bias)),
    )


@known_as("cross_entropy")
def _cross_entropy(
    r: Recording, x: Traced, target: Any, ignore_index: int = -100, reduction: str = "mean", label_smoothing: float = 0
) -> Any:
    target = r.lift(target)
    if label_smoothing != 0 or x.ndim != 2 or not r.formula.is_whole(target.node):
        unsupported("cross_entropy of anything but rows and their classes")
    losses = where(r, target == ignore_index, 0, r.apply("cross_entropy", x, target))
    return (
        losses if reduction == "none" else losses.sum() / (1 if reduction == "sum" else (target != ignore_index).sum())
    )

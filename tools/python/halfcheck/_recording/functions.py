"""Functions that compute, each in terms of the engine's steps."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .. import _frameworks
from .._options import type_name
from .moves import reshape, viewed
from .traced import FUNCTIONS, Recording, Traced, known_as, unsupported

Axes = int | Sequence[int] | None


def _step(name: str) -> Callable[..., Traced]:
    return lambda r, x: r.apply(name, x)


def _pair(name: str, is_swapped: bool = False) -> Callable[..., Traced]:
    return lambda r, a, b: r.apply(name, *((b, a) if is_swapped else (a, b)))


def _truth(x: Traced) -> Traced:
    return Traced(x.recording, x.node, "bool")


def _not(r: Recording, x: object) -> Traced:
    return r.apply("equal", x, 0)


def _logical(step: str) -> Callable[..., Traced]:
    def combined(r: Recording, a: object, b: object) -> Traced:
        if {r.lift(a).type_name, r.lift(b).type_name} != {"bool"}:
            unsupported("a logical or bitwise function of anything but truth values")
        return _truth(r.apply(step, a, b))

    return combined


def _at_most(r: Recording, a: object, b: object) -> Traced:
    return _truth(r.apply("maximum", r.apply("less", a, b), r.apply("equal", a, b)))


def _minimum(r: Recording, a: object, b: object) -> Any:
    return -r.apply("maximum", r.apply("negate", a), r.apply("negate", b))


def _where(r: Recording, condition: object, a: object, b: object) -> Traced:
    # A huge number here is a mask. It is the same float wherever it stands, so that a masked row cancels exactly.
    masks = (
        float(np.float32(each)) if isinstance(each, int | float) and 2**24 < abs(each) < 2**128 else each
        for each in (a, b)
    )
    return r.apply("select", condition, *masks)


def _clamp(r: Recording, x: Traced, min: object = None, max: object = None) -> Traced:
    x = x if min is None else r.apply("maximum", x, min)
    return x if max is None else _minimum(r, x, max)


def _filled(r: Recording, x: Traced, value: float) -> Traced:
    held = r.lift(value if "float" in x.type_name else int(value))
    return Traced(r, viewed(held, lambda dense: np.broadcast_to(dense, x.shape)).node, x.type_name)


_POINTWISE: dict[str, Callable[..., Any]] = {
    **{name: _step(name) for name in "sqrt rsqrt exp expm1 log log1p tanh erf sin cos floor".split()},
    "neg negative": _step("negate"),
    "abs absolute fabs": _step("abs"),
    "sigmoid expit": _step("sigmoid"),
    "round rint": _step("rint"),
    "ceil": lambda r, x: -r.apply("floor", -x),
    "add": lambda r, a, b, *, alpha=1: r.apply("add", a, b if alpha == 1 else b * alpha),
    "sub subtract": lambda r, a, b, *, alpha=1: r.apply("subtract", a, b if alpha == 1 else b * alpha),
    "addcmul": lambda r, x, a, b, *, value=1: x + value * a * b,
    "addcdiv": lambda r, x, a, b, *, value=1: x + value * a / b,
    "lerp": lambda r, x, end, weight: x + weight * (end - x),
    "sign": lambda r, x: _where(r, x > 0, 1, _where(r, x < 0, -1, x if not r.is_torch else 0)),
    "mul multiply": _pair("multiply"),
    "div divide true_divide": _pair("divide"),
    "square": lambda r, x: r.apply("multiply", x, x),
    "reciprocal": lambda r, x: r.apply("divide", 1, x),
    "exp2": lambda r, x: r.apply("exp", x * math.log(2)),
    "log2": lambda r, x: r.apply("log", x) / math.log(2),
    "log10": lambda r, x: r.apply("log", x) / math.log(10),
    "maximum": _pair("maximum"),
    "minimum": _minimum,
    "lt less": _pair("less"),
    "gt greater": _pair("less", True),
    "le less_equal": _at_most,
    "ge greater_equal": lambda r, a, b: _at_most(r, b, a),
    "eq": _pair("equal"),
    "ne not_equal": lambda r, a, b: _not(r, r.apply("equal", a, b)),
    "equal": lambda r, a, b: unsupported("equal") if r.is_torch else r.apply("equal", a, b),
    "isnan": lambda r, x: x != x,
    "isinf": lambda r, x: abs(x) == math.inf,
    "isfinite": lambda r, x: abs(x) < math.inf,
    "logical_and bitwise_and __and__": _logical("multiply"),
    "logical_or bitwise_or __or__": _logical("maximum"),
    "logical_not": lambda r, x: _not(r, x) if x.type_name == "bool" else unsupported("~ of anything but truth values"),
    "masked_fill": lambda r, x, mask, value: _where(r, mask, value, x),
    "clamp clip": lambda r, x, min=None, max=None, *, a_min=None, a_max=None: _clamp(
        r, x, a_min if min is None else min, a_max if max is None else max
    ),
    "clamp_min": _clamp,
    "clamp_max": lambda r, x, max: _clamp(r, x, None, max),
    "relu": lambda r, x: r.apply("maximum", x, 0),
    "relu6": lambda r, x: _clamp(r, x, 0, 6),
    "hardtanh": lambda r, x, min_val=-1, max_val=1: _clamp(r, x, min_val, max_val),
    "leaky_relu": lambda r, x, negative_slope=0.01: _where(r, x > 0, x, x * negative_slope),
    "elu": lambda r, x, alpha=1: _where(r, x > 0, x, alpha * r.apply("expm1", x)),
    "silu": lambda r, x: r.apply("silu", x),
    "hardsigmoid": lambda r, x: _clamp(r, x + 3, 0, 6) / 6,
    "hardswish": lambda r, x: x * _clamp(r, x + 3, 0, 6) / 6,
    "softplus": lambda r, x, beta=1, threshold=20: _where(
        r, x * beta > threshold, x, r.apply("log1p", r.apply("exp", x * beta)) / beta
    ),
    "zeros_like": lambda r, x: _filled(r, x, 0),
    "ones_like": lambda r, x: _filled(r, x, 1),
    "full_like": lambda r, x, fill_value: _filled(r, x, fill_value),
    "clone copy": lambda r, x: Traced(r, x.node, x.type_name),
    "contiguous detach cpu cuda": lambda r, x: x,
    "dim": lambda r, x: x.ndim,
    "numel": lambda r, x: math.prod(x.shape),
}
FUNCTIONS.update({name: function for names, function in _POINTWISE.items() for name in names.split()})


@known_as("where")
def _where_of_three(r: Recording, first: object, second: object, third: object) -> Traced:
    """As a method, PyTorch's has the condition second."""
    is_method = r.lift(first).type_name != "bool" and r.lift(second).type_name == "bool" and r.is_torch
    return _where(r, second, first, third) if is_method else _where(r, first, second, third)


@known_as("pow", "power")
def _power(r: Recording, base: Any, exponent: Any) -> Any:
    if isinstance(base, int | float) and base > 0:
        return r.apply("exp", exponent * math.log(base))
    if not isinstance(exponent, int | float | np.number):
        unsupported("a power whose exponent is an array")
    if abs(exponent) == 0.5:
        return r.apply("sqrt" if exponent > 0 else "rsqrt", base)
    if exponent != int(exponent):
        return r.apply("exp", r.apply("log", base) * exponent)
    if not 0 < abs(exponent) <= 16:
        unsupported(f"a power of {exponent}")
    product = functools.reduce(lambda done, _: done * base, range(1, abs(int(exponent))), base)
    return product if exponent > 0 else 1 / product


@known_as("gelu")
def _gelu(r: Recording, x: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return 0.5 * x * (1 + r.apply("tanh", math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x))))
    return 0.5 * x * (1 + r.apply("erf", x * math.sqrt(0.5)))


@known_as("astype", "to", "type", "type_as")
def _cast(r: Recording, x: Traced, dtype: Any = None, copy: bool = True, device: object = None) -> Traced:
    if dtype is None or str(dtype).startswith(("cpu", "cuda")):
        return x
    name = (
        dtype.type_name
        if isinstance(dtype, Traced)
        else type_name(dtype.dtype if _frameworks.of_array(dtype) else dtype)
    )
    if name in ("float16", "bfloat16", "float32", "float64"):
        cast = Traced(r, r.formula.cast(x.node, name), name)
        if name == x.type_name and (r.is_torch or not copy):  # it is then the same array
            x.is_shared = cast.is_shared = True
        return cast
    if name == "bool":
        return _not(r, _not(r, x))
    if name not in ("int32", "int64") or not r.formula.is_whole(x.node):
        unsupported(f"a cast to {name}")
    return Traced(r, x.node, name)


for _method, _type in {
    "float": "float32",
    "half": "float16",
    "bfloat16": "bfloat16",
    "double": "float64",
    "long": "int64",
    "bool": "bool",
}.items():
    FUNCTIONS[_method] = functools.partial(_cast, dtype=_type)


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


def _log_sum_exp(x: Any) -> Any:
    return _greatest(x) + _sum((x - _greatest(x)).exp()).log()


FUNCTIONS.update(
    sum=_reduction(_sum),
    mean=_reduction(_mean),
    amax=_reduction(_greatest),
    amin=_reduction(lambda x: -_greatest(-x)),
    logsumexp=_reduction(_log_sum_exp),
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
    return x / _clamp(r, _norm(r, x, p, axis, True), eps)


@known_as("cumsum")
def _cumulative_sum(r: Recording, x: Traced, axis: int | None = None, dtype: object = None) -> Traced:
    return _along(reshape(r, x, -1) if axis is None else x, axis or 0, lambda rows: r.apply("running_sum", rows))


def _over_axis(name: str) -> Callable[..., Traced]:
    def function(r: Recording, x: Traced, axis: int, dtype: object = None) -> Traced:
        return _cast(r, _along(x, axis, lambda rows: r.apply(name, rows)), dtype)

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
    return _affine(
        normalised,
        *(None if each is None else reshape(r, r.lift(each), (-1, *[1] * (x.ndim - 2))) for each in (weight, bias)),
    )


@known_as("cross_entropy")
def _cross_entropy(
    r: Recording, x: Traced, target: Any, ignore_index: int = -100, reduction: str = "mean", label_smoothing: float = 0
) -> Any:
    target = r.lift(target)
    if label_smoothing != 0 or x.ndim != 2 or not r.formula.is_whole(target.node):
        unsupported("cross_entropy of anything but rows and their classes")
    losses = _where(r, target == ignore_index, 0, r.apply("cross_entropy", x, target))
    return (
        losses if reduction == "none" else losses.sum() / (1 if reduction == "sum" else (target != ignore_index).sum())
    )

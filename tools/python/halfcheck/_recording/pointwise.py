"""Pointwise functions and casts, each in terms of the engine's steps."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _frameworks
from .._options import type_name
from .moves import viewed
from .traced import FUNCTIONS, Recording, Traced, known_as, unsupported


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


def _as_mask(value: object) -> object:
    """A huge number is the same float wherever it is chosen, so that a row that is all masked cancels exactly."""
    return float(np.float32(value)) if isinstance(value, int | float) and 2**24 < math.fabs(value) < 2**128 else value


def where(r: Recording, condition: object, a: object, b: object) -> Traced:
    return r.apply("select", condition, _as_mask(a), _as_mask(b))


def clamp(r: Recording, x: Traced, min: object = None, max: object = None) -> Traced:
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
    "sign": lambda r, x: where(r, x > 0, 1, where(r, x < 0, -1, x if not r.is_torch else 0)),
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
    "masked_fill": lambda r, x, mask, value: where(r, mask, value, x),
    "clamp clip": lambda r, x, min=None, max=None, *, a_min=None, a_max=None: clamp(
        r, x, a_min if min is None else min, a_max if max is None else max
    ),
    "clamp_min": clamp,
    "clamp_max": lambda r, x, max: clamp(r, x, None, max),
    "relu": lambda r, x: r.apply("maximum", x, 0),
    "relu6": lambda r, x: clamp(r, x, 0, 6),
    "hardtanh": lambda r, x, min_val=-1, max_val=1: clamp(r, x, min_val, max_val),
    "leaky_relu": lambda r, x, negative_slope=0.01: where(r, x > 0, x, x * negative_slope),
    "elu": lambda r, x, alpha=1: where(r, x > 0, x, alpha * r.apply("expm1", x)),
    "silu": lambda r, x: r.apply("silu", x),
    "hardsigmoid": lambda r, x: clamp(r, x + 3, 0, 6) / 6,
    "hardswish": lambda r, x: x * clamp(r, x + 3, 0, 6) / 6,
    "softplus": lambda r, x, beta=1, threshold=20: where(
        r, x * beta > threshold, x, r.apply("log1p", r.apply("exp", x * beta)) / beta
    ),
    "zeros_like": lambda r, x: _filled(r, x, 0),
    "ones_like": lambda r, x: _filled(r, x, 1),
    "full_like": lambda r, x, fill_value: _filled(r, x, fill_value),
    "clone copy": lambda r, x: Traced(r, x.node, x.type_name),
    "contiguous cpu cuda": lambda r, x: x,
    "dim": lambda r, x: x.ndim,
    "numel": lambda r, x: math.prod(x.shape),
}
FUNCTIONS.update({name: function for names, function in _POINTWISE.items() for name in names.split()})


@known_as("detach")
def _detach(r: Recording, x: Traced) -> Traced:
    alias = Traced(r, r.apply("detach", x).node, x.type_name)
    x.is_shared = alias.is_shared = True
    return alias


@known_as("where")
def _where_of_three(r: Recording, first: object, second: object, third: object) -> Traced:
    """As a method, PyTorch's has the condition second."""
    is_method = r.lift(first).type_name != "bool" and r.lift(second).type_name == "bool" and r.is_torch
    return where(r, second, first, third) if is_method else where(r, first, second, third)


@known_as("pow", "power")
def _power(r: Recording, base: Any, exponent: Any) -> Any:
    if isinstance(base, int | float) and base > 0:
        return r.apply("exp", exponent * math.log(base))
    if not isinstance(exponent, int | float | np.number):
        unsupported("a power whose exponent is an array")
    exponent = float(exponent)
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
def cast_to(r: Recording, x: Traced, dtype: Any = None, copy: bool = True, device: object = None) -> Traced:
    if dtype is None or str(dtype).startswith(("cpu", "cuda")):
        return x
    name = (
        dtype.type_name
        if isinstance(dtype, Traced)
        else type_name(dtype.dtype if _frameworks.of_array(dtype) else dtype)
    )
    if "float" in name and name in _frameworks.CARRIERS:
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
    FUNCTIONS[_method] = functools.partial(cast_to, dtype=_type)

"""The keywords that state a contract. They are the command's options, and the engine gives them their meaning."""

import numbers
from collections.abc import Mapping
from typing import Any, Literal, Protocol, TypedDict

import numpy as np

from . import _engine

Level = Literal["quick", "full", "deep"]
Number = float | np.floating[Any]


class Array(Protocol):
    """An array of NumPy, PyTorch, CuPy or JAX."""

    @property
    def shape(self) -> Any: ...


class _Scalars(TypedDict, total=False):
    rounding: Literal["nearest-even", "nearest-away", "toward-zero", "up", "down"]
    max_ulp: Number | None
    subnormals: Literal["keep", "flush"]
    min_max: Literal["ieee", "first"]


class _SweptScalars(_Scalars, total=False):
    out_of_range: Literal["open", "saturate"]


class _RoiPool(TypedDict, total=False):
    preset: Literal["torchvision"]
    geometry: Literal["exact", "float32", "half"]
    nan: Literal["ignore", "propagate"]
    no_winner: Literal["minus-inf", "lowest"]
    invalid_boxes: Literal["unjudged", "empty"]


class _InstanceNorm(TypedDict, total=False):
    accuracy: Literal["float32", "tight"]
    sum_depth: int
    layout: Literal["channels-first", "channels-last"]


class _GivenPasses(TypedDict, total=False):
    input: Array
    grad_output: Array
    grad_input: Array


class _GivenRoiPool(_RoiPool, total=False):
    rois: Array
    argmax: Array
    spatial_scale: Number


class _GivenInstanceNorm(_InstanceNorm, total=False):
    scale: Array
    bias: Array
    grad_scale: Array
    grad_bias: Array
    epsilon: Number
    leaky_relu: Number


class SweepOptions(_SweptScalars, _RoiPool, _InstanceNorm, total=False):
    pass


class JudgeOptions(_Scalars, _GivenPasses, _GivenRoiPool, _GivenInstanceNorm, total=False):
    pass


def keywords_of(call: str, operation: str) -> Mapping[str, object]:
    """The keywords that `sweep` or `judge` takes for an operation, with their types."""
    kinds: dict[tuple[str, str], tuple[type, ...]] = {
        ("sweep", "roi_pool"): (_RoiPool,),
        ("sweep", "instance_norm"): (_InstanceNorm,),
        ("judge", "roi_pool"): (_GivenPasses, _GivenRoiPool),
        ("judge", "instance_norm"): (_GivenPasses, _GivenInstanceNorm),
    }
    chosen = kinds.get((call, operation), (_SweptScalars if call == "sweep" else _Scalars,))
    return {keyword: hint for kind in chosen for keyword, hint in kind.__annotations__.items()}


def types_of(call: str, operation: object) -> list[str] | None:
    """The types of a scalar operation's operands and result. A tensor operation has none."""
    if not isinstance(operation, str):
        raise TypeError(f"{call}() first takes an operation's name, not a value of type {type(operation).__name__}")
    return _engine.signature_of(operation)


def as_text(keyword: str, value: object) -> str:
    """A value as the command would be given it. A number keeps every bit."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return str(int(value))
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return repr(float(value))
    raise TypeError(f"{keyword} takes a number or a word, not a value of type {type(value).__name__}")


def contract_of(call: str, operation: str, options: Mapping[str, object]) -> dict[str, str]:
    """The options that are not arrays, as text. None stands for the default."""
    known = keywords_of(call, operation)
    for keyword in options:
        if keyword not in known:
            raise TypeError(f"{call}() has no keyword {keyword!r} for {operation}; it has {', '.join(known)}")
        if known[keyword] is Array and options[keyword] is None:  # such as a gradient that was never computed
            raise TypeError(f"{keyword} is None, and must be an array or be left out")
    return {key: as_text(key, value) for key, value in options.items() if value is not None and known[key] is not Array}

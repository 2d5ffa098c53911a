"""The keywords that state a contract. They are the command's options, and the engine gives them their meaning."""

import numbers
from collections.abc import Mapping
from typing import Any, Literal, Protocol, TypedDict

import numpy as np

from ._operation import Operation

Level = Literal["quick", "full", "deep"]
Number = float | np.floating[Any]


class Array(Protocol):
    """An array of NumPy, PyTorch, CuPy or JAX."""

    @property
    def shape(self) -> Any: ...


# These are for type checkers and editors. A test holds them to what the engine declares.
class _Contracts(TypedDict, total=False):
    rounding: Literal["nearest-even", "nearest-away", "toward-zero", "up", "down"]
    max_ulp: Number | None
    subnormals: Literal["keep", "flush"]
    min_max: Literal["ieee", "first"]
    preset: Literal["torchvision"]
    geometry: Literal["exact", "float32", "half"]
    nan: Literal["ignore", "propagate"]
    no_winner: Literal["minus-inf", "lowest"]
    invalid_boxes: Literal["unjudged", "empty"]
    accuracy: Literal["float32", "tight"]
    sum_depth: int
    layout: Literal["channels-first", "channels-last"]


class _Passes(TypedDict, total=False):
    input: Array
    grad_output: Array
    grad_input: Array


class SweepOptions(_Contracts, total=False):
    out_of_range: Literal["open", "saturate"]


class JudgeOptions(_Passes, _Contracts, total=False):
    rois: Array
    argmax: Array
    spatial_scale: Number
    scale: Array
    bias: Array
    grad_scale: Array
    grad_bias: Array
    epsilon: Number
    leaky_relu: Number


def keywords_of(call: str, operation: Operation) -> dict[str, bool]:
    """The further keywords that `sweep` or `judge` takes for an operation, and whether each is an array."""
    order = list((SweepOptions if call == "sweep" else JudgeOptions).__annotations__)
    taken = [each for each in operation.options if (each.in_sweep if call == "sweep" else each.in_judge)]
    taken.sort(key=lambda each: [*order, each.name].index(each.name))
    return {each.name: each.is_array for each in taken if each.name != "output"}


def as_text(keyword: str, value: object) -> str:
    """A value as the command would be given it. A number keeps every bit."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return str(int(value))
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return repr(float(value))
    raise TypeError(f"{keyword} takes a number or a word, not a value of type {type(value).__name__}")


def contract_of(call: str, operation: Operation, options: Mapping[str, object]) -> dict[str, str]:
    """The options that are not arrays, as text. None stands for the default."""
    known = keywords_of(call, operation)
    for keyword in options:
        if keyword not in known:
            raise TypeError(f"{call}() has no keyword {keyword!r} for {operation.name}; it has {', '.join(known)}")
        if known[keyword] and options[keyword] is None:  # such as a gradient that was never computed
            raise TypeError(f"{keyword} is None, and must be an array or be left out")
    return {key: as_text(key, value) for key, value in options.items() if value is not None and not known[key]}

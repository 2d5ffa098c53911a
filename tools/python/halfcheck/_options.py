"""The keywords that state a contract. They are the command's options, and the engine gives them their meaning."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

import numpy as np

from ._operation import Operation, Takes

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
    geometry: Literal["exact", "float32", "half", "float64"]
    corners: Literal["exact", "float32", "half", "float64"]
    edges: Literal["exact", "float32", "half", "float64"]
    tied_zeros: Literal["first", "any"]
    nan: Literal["ignore", "propagate"]
    no_winner: Literal["minus-inf", "lowest"]
    invalid_boxes: Literal["unjudged", "empty"]
    accuracy: Literal["float32", "tight", "stepwise", "hopper-fp8"]
    sum_depth: int | Literal["any"]
    layout: Literal["channels-first", "channels-last"]
    max_abs: Number | None
    range: tuple[Number, Number] | None
    finite: bool
    causal: bool
    overflow: Literal["format", "saturate"]
    out_of_range: Literal["open", "saturate"]
    element: Literal["e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz"]
    scale_rule: Literal["floor", "ceil", "even", "rceil"]
    block: int | str
    least_scale: Number
    global_scale: Number
    packed: bool


class _Passes(TypedDict, total=False):
    input: Array
    grad_output: Array
    grad_input: Array


class SweepOptions(_Contracts, total=False):
    views: bool
    grouped: bool
    shapes: Sequence[Sequence[int] | Sequence[Sequence[int]]] | None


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
    weight: Array
    target: Array
    gate: Array
    up: Array
    grad_weight: Array
    grad_gate: Array
    grad_up: Array
    groups: int
    a: Array
    b: Array
    grad_a: Array
    grad_b: Array
    query: Array
    key: Array
    value: Array
    mask: Array
    grad_query: Array
    grad_key: Array
    grad_value: Array
    boxes: Array
    output_size: int | tuple[int, int]
    sampling_ratio: int
    aligned: bool
    dtype: object
    output_dtype: object
    weights_dtype: object


def keywords_of(call: str, operation: Operation) -> dict[str, int]:
    """The further keywords that `sweep` or `judge` takes for an operation, and what each takes."""
    order = list((SweepOptions if call == "sweep" else JudgeOptions).__annotations__)
    taken = [each for each in operation.options if (each.in_sweep if call == "sweep" else each.in_judge)]
    taken.sort(key=lambda each: [*order, each.name].index(each.name))
    return {each.name: each.takes for each in taken if each.name != "output"}


def type_name(dtype: Any) -> str:
    text = str(dtype)
    return text.removeprefix("torch.") if isinstance(dtype, str) or text.startswith("torch.") else np.dtype(dtype).name


def as_text(keyword: str, value: object) -> str:
    """A value as the command would be given it. A number keeps every bit."""
    if isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return str(int(value))
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return repr(float(value))
    raise TypeError(f"{keyword} takes a number or a word, not a value of type {type(value).__name__}")


def _items(keyword: str, value: object, wanted: str) -> list[Any]:
    if isinstance(value, np.ndarray | Sequence) and not isinstance(value, str) and len(value) != 0:
        return list(value)
    raise TypeError(f"{keyword} takes {wanted}, not {value!r}")


def _shape_text(shape: object) -> str:
    """A shape is its extents, or a shape for each argument."""
    wanted = "a list of shapes, such as [(8, 64, 56, 56)]"
    items = _items("shapes", shape, wanted)
    parts = [items] if isinstance(items[0], numbers.Real) else [_items("shapes", item, wanted) for item in items]
    return "/".join(",".join(as_text("shapes", extent) for extent in part) for part in parts)


def _text_of(keyword: str, takes: int, value: object) -> str | None:
    if takes == Takes.TRUTH and isinstance(value, str) and value in ("true", "false"):  # as a failing case has it
        return str(value)
    if keyword == "output_size" and isinstance(value, numbers.Integral):
        value = (value, value)
    if takes in (Takes.NOTHING, Takes.TRUTH) and not isinstance(value, bool | np.bool_):
        raise TypeError(f"{keyword} takes True or False, not a value of type {type(value).__name__}")
    if takes == Takes.NOTHING:
        return "" if value else None
    if takes == Takes.TRUTH:
        return "true" if value else "false"
    if takes == Takes.PAIR:
        return " ".join(as_text(keyword, item) for item in _items(keyword, value, "two numbers"))
    if takes == Takes.SHAPES:
        return ";".join(map(_shape_text, _items(keyword, value, "a list of shapes")))
    if keyword.endswith("dtype"):
        return type_name(value)
    return None if takes == Takes.ARRAY else as_text(keyword, value)


def contract_of(call: str, operation: Operation, options: Mapping[str, object]) -> dict[str, str]:
    """The options that are not arrays, as text. None stands for the default."""
    known = keywords_of(call, operation)
    for keyword in options:
        if keyword not in known:
            raise TypeError(f"{call}() has no keyword {keyword!r} for {operation.name}; it has {', '.join(known)}")
        if known[keyword] == Takes.ARRAY and options[keyword] is None:  # such as a gradient that was never computed
            raise TypeError(f"{keyword} is None, and must be an array or be left out")
    texts = {key: _text_of(key, known[key], value) for key, value in options.items() if value is not None}
    return {key: text for key, text in texts.items() if text is not None}

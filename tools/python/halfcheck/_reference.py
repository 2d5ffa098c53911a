"""What `sweep` and `judge` make of a reference and its arguments."""

import dataclasses
import functools
import inspect
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _engine, _frameworks
from ._operation import Operation, Role, operation_of_formulas
from ._recording.record import Argument, follows_torch, record
from ._serve import as_list

_MOST_CHOICES = 4096


def _is_array(value: object) -> bool:
    return _frameworks.of_array(value) is not None and not isinstance(value, np.generic)


def plain_name(function: object) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return re.sub("[^A-Za-z0-9_.-]", "", str(getattr(function, "__name__", type(function).__name__)))


@dataclasses.dataclass(frozen=True)
class Reference:
    function: Callable[..., Any]
    arguments: Sequence[Any]  # those that are no arrays are passed as they are

    def __post_init__(self) -> None:
        if not isinstance(self.arguments, tuple | list) or not self.arrays:
            raise TypeError(
                "a reference needs its arguments, and an array among them: sweep(reference, kernel, like=(x,))"
            )
        for name, array in zip(self.names, self.arrays, strict=True):
            if _dtype_of(array) not in _frameworks.CARRIERS:
                raise TypeError(f"{name} has the type {_dtype_of(array)}, which halfcheck does not judge")

    @property
    def arrays(self) -> list[Any]:
        return [each for each in self.arguments if _is_array(each)]

    @property
    def framework(self) -> _frameworks.Framework:
        return _frameworks.of_array(self.arrays[0]) or _frameworks.named("numpy")

    @property
    def names(self) -> list[str]:
        """Those of the arrays: the reference's own, where they are plain and tell them apart."""
        try:
            own = [
                name.lower() for name in inspect.signature(getattr(self.function, "forward", self.function)).parameters
            ]
        except (TypeError, ValueError):
            own = []
        if len(set(own)) < len(self.arguments) or not all(
            re.fullmatch("(?!output|grad_output)[a-z_][a-z_0-9]*", name) and f"grad_{name}" not in own for name in own
        ):
            own = [f"argument_{k}" for k in range(len(self.arguments))]
        return [name for name, each in zip(own, self.arguments, strict=False) if _is_array(each)]

    def operation(self, results: int = 1, gradients: Sequence[int] = ()) -> Operation:
        return dataclasses.replace(
            operation_of_formulas(),
            name=plain_name(self.function).replace("lambda", "formula") or "formula",
            arguments=[Role(name, has_gradient=k in gradients) for k, name in enumerate(self.names)],
            results=[Role(f"output_{k}" if k else "output") for k in range(results)],
        )

    def bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function of the arrays alone."""

        def of_arrays(*arrays: Any) -> Any:
            rest = iter(arrays)
            return function(*(next(rest) if _is_array(each) else each for each in self.arguments))

        return of_arrays

    def varied(self) -> list[int]:
        """The arrays that have a gradient: those which require one if any does, or else every floating one."""
        required = [k for k, array in enumerate(self.arrays) if getattr(array, "requires_grad", False)]
        return required or [k for k, array in enumerate(self.arrays) if "float" in _dtype_of(array)]

    def gradients_in(self, returned: object) -> dict[int, Any]:
        """By the positions of their arrays. There is one for each argument, or array, or varied array; None is none."""
        given = as_list(returned)
        arrays = iter(range(len(self.arrays)))
        orders = [[next(arrays) if _is_array(each) else -1 for each in self.arguments], range(len(self.arrays))]
        for order in (*orders, self.varied()):
            if len(order) == len(given):
                found = {k: gradient for k, gradient in zip(order, given, strict=True) if gradient is not None}
                if found and all(k >= 0 and "float" in _dtype_of(self.arrays[k]) for k in found):
                    return found
        names = ", ".join(self.names[k] for k in self.varied())
        raise TypeError(f"the gradients must be those of {names}, in that order, with None for any that is left out")

    def recorder(self, for_gradients: bool) -> Callable[[Sequence[Sequence[int]]], _engine.Formula]:
        """From a shape for each array to the formula."""
        function, types = self.bound(self.function), [_dtype_of(array) for array in self.arrays]
        examples = [Argument(dtype, array.shape) for dtype, array in zip(types, self.arrays, strict=True)]
        is_torch = follows_torch(function, examples, self.framework.name == "torch")
        return lambda shapes: record(
            function, [Argument(*each) for each in zip(types, shapes, strict=True)], is_torch, for_gradients
        )

    def values(self) -> list[_frameworks.Bits]:
        """Those of the examples, unless they are too large to be one more case."""
        is_small = all(math.prod(array.shape) <= 1 << 22 for array in self.arrays)
        return [
            _frameworks.bits_of(name, array) for name, array in zip(self.names, self.arrays, strict=True) if is_small
        ]

    def examples(self, shapes: object) -> list[tuple[str, str, list[list[int]], list[int]]]:
        """For each array: its name, its type, its shape in the example and in each given set, and its integers."""
        sets: list[Any] = [[array.shape for array in self.arrays]]
        example = tuple(map(tuple, sets[0]))
        wanted = f"shapes takes a list whose items have a shape for {' and '.join(self.names)}, such as [{example}]"
        try:
            for each in [] if shapes is None else list(shapes) or [()]:  # type: ignore[call-overload]
                sets.append([each] if len(self.arrays) == 1 and len(each) != 0 and isinstance(each[0], int) else each)
            by_array = [[[extent.__index__() for extent in shape] for shape in own] for own in zip(*sets, strict=True)]
        except (TypeError, ValueError, AttributeError):
            raise TypeError(wanted) from None
        if any(extent < 1 for own in by_array for shape in own for extent in shape):
            raise ValueError("every extent of the examples and of shapes must be 1 or more")
        return [
            (name, _dtype_of(array), own, _choices(array))
            for name, array, own in zip(self.names, self.arrays, by_array, strict=True)
        ]


def _dtype_of(array: object) -> str:
    return (_frameworks.of_array(array) or _frameworks.named("numpy")).dtype_of(array)


def _choices(array: Any) -> list[int]:
    """The patterns of an integer or boolean example, with the least and the greatest among them."""
    if "float" in _dtype_of(array):
        return []
    values = np.sort((_frameworks.of_array(array) or _frameworks.named("numpy")).to_host(array), axis=None)
    spread = values[np.linspace(0, values.size - 1, min(values.size, _MOST_CHOICES)).astype(int)]
    return [int(bits) for bits in spread.view(f"u{values.itemsize}")]

"""Calls the user's function for the engine, and says what is wrong with whatever it returns."""

import contextlib
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _frameworks
from ._operation import Operation

Wanted = tuple[str, tuple[int, ...]]

_REFUSALS = (ValueError, NotImplementedError, AssertionError)
# Frameworks raise errors of their own for a view or a huge tensor that an operation cannot take.
_UNUSUAL_REFUSALS = (*_REFUSALS, RuntimeError, MemoryError)


class GivesEveryResult(Exception):
    """The function gives the optional results too, and no trial call had shown that."""


def first_line(error: Exception) -> str:
    return ": ".join([type(error).__name__, *str(error).splitlines()[:1]])[:200].encode(errors="replace").decode()


def _is_several(returned: object) -> bool:
    return isinstance(returned, tuple | list)


def as_list(returned: Any) -> list[Any]:
    return list(returned) if _is_several(returned) else [returned]


def _sizes_to_fill(wanted: list[Wanted]) -> list[int]:
    """Of the blocks that the allocator will hand out next: for the results, and for a temporary of each."""
    return 2 * [math.prod(shape) * np.dtype(_frameworks.CARRIERS[dtype]).itemsize for dtype, shape in wanted]


def _kind_of(result: object) -> object:
    return type(result), getattr(result, "dtype", None), getattr(result, "shape", None), getattr(result, "device", None)


def _split(items: list[Any], parts: int) -> list[list[Any]]:
    size = len(items) // parts
    return [items[k * size : (k + 1) * size] for k in range(parts)]


@dataclasses.dataclass(frozen=True)
class Server:
    operation: Operation
    function: Callable[..., Any]
    backward: Callable[..., Any] | None  # None: the framework differentiates the function
    framework: _frameworks.Framework
    device: str
    stream: int | None
    is_untried: bool = False  # it is taken to give only its first result

    def __call__(
        self,
        is_backward: bool,
        may_refuse: bool,
        operands: list[tuple[Any, str, bool]],
        parameters: list[object],
        wanted: list[Wanted],
        fill: int | None,
        side_stream: int,
        series: int,
    ) -> tuple[list[object], list[int]] | str:
        """The results as DLPack capsules, and where the function had them; or why it refuses the call."""
        on_stream = self.framework.on_stream(side_stream, self.device) if side_stream else contextlib.nullcontext()
        if on_stream is None:
            return f"{self.framework.name} chooses its own streams"
        operand_roles = [role.name for role in self.operation.arguments]
        result_roles = [role.name for role in self.operation.results]
        operand_roles += [f"grad_{name}" for name in result_roles]
        if is_backward:
            result_roles = [f"grad_{role.name}" for role in self.operation.arguments if role.has_gradient]
        with self.framework.on(self.device), on_stream:
            arrays = [self.framework.from_dlpack(tensor, dtype) for tensor, dtype, _ in operands]
            try:
                if series > 1:
                    returned = self._in_series(series, arrays, parameters, wanted, fill or 0)
                else:
                    self._poison(_sizes_to_fill(wanted), fill)
                    returned = (self._backward if is_backward else self._forward)(arrays, parameters)
            except Exception as error:
                has_view = not all(is_contiguous for *_, is_contiguous in operands)
                shapes = [array.shape for array in arrays] + [shape for _, shape in wanted]
                is_unusual = has_view or max(map(math.prod, shapes)) > 2**31
                if may_refuse and isinstance(error, _UNUSUAL_REFUSALS if is_unusual else _REFUSALS):
                    return first_line(error)
                self._explain(error, dict(zip(operand_roles, arrays, strict=False)))
                raise
            results = returned if _is_several(returned) else [returned]
            if self.is_untried and not is_backward and len(wanted) < len(results) == len(self.operation.results):
                raise GivesEveryResult
            if len(results) != len(wanted):
                raise TypeError(
                    f"the function must return {' and '.join(result_roles[: len(wanted)])} for {self.operation.name}, "
                    f"and returned a {type(returned).__name__}" + (f" of {len(results)}" if results is returned else "")
                )
            exported = [self._export(*each) for each in zip(results, result_roles, wanted, strict=False)]
            return [capsule for capsule, _ in exported], [address for _, address in exported]

    def try_smallest(self, dtype: str, weights_dtype: str) -> int | None:
        """How many results the function gives, or None if it refuses the smallest tensors."""
        operation = self.operation
        if operation.needs_every_result or (len(operation.results) == 1 and not operation.may_refuse_smallest):
            return len(operation.results)
        # As in a sweep, an argument that is neither a weight nor an activation is no bfloat16.
        other_dtype = "float32" if dtype == "bfloat16" else dtype
        try:
            with self.framework.on(self.device):
                placed = [
                    self.framework.from_host(
                        np.full([int(axis) if axis.isdigit() else 1 for axis in role.axes], role.neutral, "float32"),
                        weights_dtype if role.is_weight else dtype if role.has_gradient else other_dtype,
                        self.device,
                    )
                    for role in operation.arguments
                ]
                return len(operation.results) if _is_several(self._forward(placed, operation.parameters)) else 1
        except _REFUSALS:
            return None

    def _poison(self, sizes: list[int], fill: int | None) -> None:
        """Leaves `fill` in free blocks of those sizes."""
        if fill is not None:
            blocks = [self.framework.filled(size, fill, self.device) for size in sizes]
            blocks.clear()

    def _in_series(
        self, calls: int, arrays: list[Any], parameters: list[object], wanted: list[Wanted], fill: int
    ) -> Any:
        """Makes several calls and joins their results, unless one gives another number of them than is wanted."""
        each = [(dtype, (shape[0] // calls, *shape[1:])) for dtype, shape in wanted]
        poison = self.framework.filler(_sizes_to_fill(each), fill, self.device)
        kept: list[list[Any]] = [[] for _ in wanted]
        owners = [self.framework] * len(wanted)
        checked: list[object] = [None] * len(wanted)
        for own_arrays, own_parameters in zip(_split(arrays, calls), _split(parameters, calls), strict=True):
            poison()
            returned = self._forward(own_arrays, own_parameters)
            if len(as_list(returned)) != len(wanted):
                return returned
            for k, result in enumerate(as_list(returned)):
                if (kind := _kind_of(result)) != checked[k]:
                    owners[k], checked[k] = self._checked(result, self.operation.results[k].name, each[k]), kind
                kept[k].append(owners[k].copy_of(result))  # the function may use its memory again
            returned = result = None  # so that their blocks are poisoned too
        return [owner.joined(results) for owner, results in zip(owners, kept, strict=True)]

    def _forward(self, arrays: Sequence[Any], parameters: Sequence[object]) -> Any:
        return self.function(*self.operation.in_call_order(*arrays, *parameters))

    def _backward(self, arrays: Sequence[Any], parameters: Sequence[object]) -> Any:
        count = len(self.operation.arguments)
        inputs, grad_outputs = arrays[:count], tuple(arrays[count:])
        if self.backward is not None:
            return self.backward(*grad_outputs, *self.operation.in_call_order(*inputs, *parameters))
        varied = [k for k, role in enumerate(self.operation.arguments) if role.has_gradient]

        def outputs_of(*leaves: Any) -> tuple[Any, ...]:
            arguments = dict(enumerate(inputs)) | dict(zip(varied, leaves, strict=True))
            return tuple(as_list(self._forward(list(arguments.values()), parameters))[: len(grad_outputs)])

        return self.framework.gradients(outputs_of, [inputs[k] for k in varied], grad_outputs)

    def _explain(self, error: Exception, arrays: dict[str, Any]) -> None:
        if hasattr(error, "add_note"):  # from Python 3.11 on
            given = (f"{role}: {self.framework.dtype_of(array)} {tuple(array.shape)}" for role, array in arrays.items())
            error.add_note(
                f"halfcheck was sweeping {self.operation.name}, with {self.framework.name} arrays on {self.device}; "
                + ", ".join(given)
            )

    def _export(self, result: Any, role: str, wanted: Wanted) -> tuple[object, int]:
        framework = self._checked(result, role, wanted)
        return framework.export(result, self.stream), framework.address_of(result)

    def _checked(self, result: Any, role: str, wanted: Wanted) -> _frameworks.Framework:
        """The framework of a result that is what is wanted."""
        dtype, shape = wanted
        what = f"the function's {role} for {self.operation.name}"
        framework = _frameworks.of_array(result)
        if framework is None:
            raise TypeError(f"{what} is of type {type(result).__name__}, and must be an array")
        if not _frameworks.can_stand_for(framework.dtype_of(result), dtype):
            raise TypeError(f"{what} has the type {framework.dtype_of(result)}, and must have {dtype}")
        if tuple(result.shape) != shape:
            raise ValueError(f"{what} has the shape {tuple(result.shape)}, and must have {shape}")
        if framework.device_of(result) != self.device:
            raise ValueError(f"{what} is on the device {framework.device_of(result)}, and must be on {self.device}")
        return framework

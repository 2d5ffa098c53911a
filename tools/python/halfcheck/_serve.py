"""Calls the user's function for the engine, and says what is wrong with whatever it returns."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _frameworks

Wanted = tuple[str, tuple[int, ...]]

# What each pass takes as arrays, and what it returns.
_ROLES = {
    ("roi_pool", False): (("input", "rois"), ("output", "argmax")),
    ("roi_pool", True): (("input", "rois", "grad_output"), ("grad_input",)),
    ("instance_norm", False): (("input", "scale", "bias"), ("output",)),
    ("instance_norm", True): (("input", "scale", "bias", "grad_output"), ("grad_input", "grad_scale", "grad_bias")),
}
_SCALAR_ROLES = (("a", "b", "c"), ("result",))


def _is_several(returned: object) -> bool:
    return isinstance(returned, tuple | list)


@dataclasses.dataclass(frozen=True)
class Server:
    operation: str
    function: Callable[..., Any]
    backward: Callable[..., Any] | None  # None: the framework differentiates the function
    framework: _frameworks.Framework
    device: str
    stream: int | None

    def __call__(
        self, is_backward: bool, operands: list[tuple[Any, str]], numbers: list[float], wanted: list[Wanted]
    ) -> list[object]:
        operand_roles, result_roles = _ROLES.get((self.operation, is_backward), _SCALAR_ROLES)
        with self.framework.on(self.device):
            arrays = [self.framework.borrow(loan, dtype) for loan, dtype in operands]
            try:
                returned = self._backward(arrays, numbers) if is_backward else self._forward(arrays, numbers)
            except Exception as error:
                self._explain(error, dict(zip(operand_roles, arrays, strict=False)))
                raise
            results = returned if _is_several(returned) else [returned]
            if len(results) != len(wanted):
                raise TypeError(
                    f"the function must return {' and '.join(result_roles[: len(wanted)])} for {self.operation}, "
                    f"and returned a {type(returned).__name__}" + (f" of {len(results)}" if results is returned else "")
                )
            return [self._export(*each) for each in zip(results, result_roles, wanted, strict=False)]

    def returns_argmax(self, dtype: str) -> bool:
        """Tries a ROI pool on one cell."""
        return _is_several(self._try([np.zeros((1, 1, 1, 1), dtype), np.zeros((1, 5), dtype)], [1, 1, 1]))

    def takes_single_elements(self, dtype: str, weights_dtype: str) -> bool:
        """Tries an instance norm on a plane of one element. Only a ValueError is a refusal."""
        try:
            self._try([np.zeros((1, 1, 1, 1), dtype), np.ones(1, weights_dtype), np.zeros(1, weights_dtype)], [1e-5])
        except ValueError:
            return False
        return True

    def _try(self, arrays: list[_frameworks.HostArray], numbers: list[float]) -> Any:
        with self.framework.on(self.device):
            return self._forward([self.framework.from_host(array, self.device) for array in arrays], numbers)

    def _parameters(self, numbers: Sequence[float]) -> Sequence[object]:
        if self.operation == "roi_pool":
            return (int(numbers[0]), int(numbers[1])), float(numbers[2])
        return numbers

    def _forward(self, arrays: Sequence[Any], numbers: Sequence[float]) -> Any:
        return self.function(*arrays, *self._parameters(numbers))

    def _backward(self, arrays: Sequence[Any], numbers: Sequence[float]) -> Any:
        *inputs, grad_output = arrays
        if self.backward is not None:
            return self.backward(grad_output, *inputs, *self._parameters(numbers))
        varied = 1 if self.operation == "roi_pool" else len(inputs)

        def output_of(*leaves: Any) -> Any:
            returned = self._forward([*leaves, *inputs[varied:]], numbers)
            return returned[0] if _is_several(returned) else returned

        return self.framework.gradients(output_of, inputs[:varied], grad_output)

    def _explain(self, error: Exception, arrays: dict[str, Any]) -> None:
        if hasattr(error, "add_note"):  # from Python 3.11 on
            given = (f"{role}: {self.framework.dtype_of(array)} {tuple(array.shape)}" for role, array in arrays.items())
            error.add_note(
                f"halfcheck was sweeping {self.operation}, with {self.framework.name} arrays on {self.device}; "
                + ", ".join(given)
            )

    def _export(self, result: Any, role: str, wanted: Wanted) -> object:
        dtype, shape = wanted
        what = f"the function's {role} for {self.operation}"
        framework = _frameworks.of_array(result)
        if framework is None:
            raise TypeError(f"{what} is of type {type(result).__name__}, and must be an array")
        if framework.dtype_of(result) != dtype:
            raise TypeError(f"{what} has the type {framework.dtype_of(result)}, and must have {dtype}")
        if tuple(result.shape) != shape:
            raise ValueError(f"{what} has the shape {tuple(result.shape)}, and must have {shape}")
        if framework.device_of(result) != self.device:
            raise ValueError(f"{what} is on the device {framework.device_of(result)}, and must be on {self.device}")
        return framework.export(result, self.stream)

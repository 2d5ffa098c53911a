"""A reference and a kernel are first tried on the examples, where whatever they raise comes through."""

import dataclasses
from collections.abc import Callable
from typing import Any

from . import _engine, _frameworks
from ._reference import Reference
from ._serve import Server, as_list, first_line


def add_reference(
    run: _engine.Run,
    server: Server,
    reference: Reference,
    examples: list[Any],
    rules: dict[str, str],
    subject: str,
    unavailable: str,
    has_backward: bool,
) -> Server:
    arrays, record, kernel = server.framework, reference.recorder(has_backward), reference.bound(server.function)
    if arrays is not reference.framework:
        raise TypeError(
            f"the examples are arrays of {reference.framework.name}, and the kernel takes those of {arrays.name}"
        )
    expected = record([array.shape for array in reference.arrays]).results
    with arrays.on(arrays.device_of(reference.arrays[0])):
        results = as_list(kernel(*map(arrays.copy_of, reference.arrays)))
    if len(results) != expected:
        raise TypeError(f"the reference has {expected} results, and the kernel {len(results)}")
    types = [arrays.dtype_of(result) if _frameworks.of_array(result) else type(result).__name__ for result in results]
    if unknown := set(types).difference(server.operation.types):
        raise TypeError(
            f"the kernel returns {unknown.pop()}, and results are checked in {' or '.join(server.operation.types)}"
        )

    def record_or_refuse(shapes: list[list[int]]) -> _engine.Formula | str:
        try:
            return record(shapes)
        except (ValueError, AssertionError, IndexError, RuntimeError, ZeroDivisionError) as error:
            return first_line(error)

    varied, backward = _bound_backward(server, reference, results) if has_backward else ([], None)
    if has_backward and not varied:
        raise TypeError("no argument is floating, so none has a gradient")
    run.add_reference_sweep(
        server.operation.name,
        rules,
        subject,
        examples,
        reference.values(),
        types,
        varied,
        record_or_refuse,
        unavailable,
    )
    return dataclasses.replace(
        server, operation=reference.operation(len(results), varied), function=kernel, backward=backward
    )


def _bound_backward(
    server: Server, reference: Reference, results: list[Any]
) -> tuple[list[int], Callable[..., Any] | None]:
    """The arrays that get a gradient, and a function of arrays alone that returns just those."""
    if (backward := server.backward) is None:
        return reference.varied(), None

    def gradients(*arrays: Any) -> dict[int, Any]:
        function = reference.bound(lambda *arguments: backward(*arrays[: len(results)], *arguments))
        return reference.gradients_in(function(*arrays[len(results) :]))

    framework = server.framework
    with framework.on(framework.device_of(reference.arrays[0])):
        varied = list(gradients(*map(framework.copy_of, [*results, *reference.arrays])))
    return varied, lambda *arrays: list(map(gradients(*arrays).get, varied))

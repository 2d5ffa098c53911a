"""`sweep`: from the user's arguments to a run of the engine."""

from __future__ import annotations

import contextlib
import dataclasses
import fnmatch
import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from . import _engine, _frameworks
from ._inference import framework_of
from ._operation import Operation, operation_named
from ._options import Level, SweepOptions, as_text, contract_of, type_name
from ._reference import Reference, plain_name
from ._report import Report
from ._serve import GivesEveryResult, Server
from ._trial import add_reference

if TYPE_CHECKING:
    from typing_extensions import Unpack


def sweep(
    operation: str | Callable[..., Any],
    function: Callable[..., Any],
    /,
    *,
    like: Sequence[Any] | None = None,
    framework: Literal["numpy", "torch", "cupy", "jax"] | None = None,
    device: object = "auto",
    name: str | None = None,
    level: Level = "full",
    seed: int = 1,
    threads: int | None = None,
    waivers: str | os.PathLike[str] | None = None,
    filter: str | Sequence[str] = "*",
    dtype: object = None,
    weights_dtype: object = None,
    output_dtype: object = None,
    backward: bool | Callable[..., Any] = False,
    laws: bool = False,
    **contract: Unpack[SweepOptions],
) -> Report:
    """Runs `function` on the inputs of `operation`, and judges every result.

    For a scalar operation, the function takes one array for each operand. For a tensor operation it takes the arrays
    and then the parameters; docs/python.md lists them. In place of a name, `operation` may be a reference: a plain
    NumPy or PyTorch function with the same arguments as `function`. docs/formulas.md is the guide.

    Args:
        like: For a reference, examples of its arguments. They give the types, the ranks and the device.
        framework: Whose arrays the function takes. By default, that of the names which it uses.
        device: "cpu", "cuda" or "cuda:N". By default, the framework's current GPU if it has one.
        name: The subject's part of the check ids.
        level: "quick" samples a domain of 2^32 inputs, and "full" visits it whole.
        waivers: A file of accepted failures.
        filter: Globs. Only the checks whose ids match one are run.
        dtype: Of a tensor operation's tensors. By default, float16.
        weights_dtype: Of weights, such as a norm's scale and bias. By default, `dtype`.
        output_dtype: Of the output and its gradient. By default, `dtype`.
        backward: True checks the gradients that the framework derives. A function takes the output's gradient and
            then the arguments of the forward pass, and returns the gradients.
        laws: Also tries the laws that the contract implies, on generated inputs.
        contract: What the function promises, such as max_ulp=1. By default, correct rounding.
    """
    reference = Reference(operation, () if like is None else like) if callable(operation) else None
    declared = reference.operation() if reference else operation_named("sweep", operation)
    if not callable(function):
        raise TypeError(f"sweep() takes a function, not a value of type {type(function).__name__}; see judge()")
    if reference:
        _refuse_beside_reference(dtype=dtype, weights_dtype=weights_dtype, output_dtype=output_dtype, laws=laws)
        examples = reference.examples(contract.pop("shapes", None))
        device = reference.framework.device_of(reference.arrays[0]) if device == "auto" else device
    elif like is not None:
        raise TypeError(f"like is for a reference, and {declared.name} has arguments of its own")
    rules = contract_of("sweep", declared, contract)
    types = _tensor_types(declared, dtype, weights_dtype, output_dtype)
    arrays = _frameworks.named(framework or (reference.framework.name if reference else framework_of(function)))
    if not arrays.has_views:
        rules["views"] = "false"
    _require_backward(declared, backward, arrays)
    place, unavailable = _choose_device(arrays, str(device))
    subject = _subject_name(name, arrays, function)

    thread_count = None if threads is None else as_text("threads", threads)
    start = functools.partial(_engine.Run, place, as_text("level", level), as_text("seed", seed), thread_count, waivers)
    run = start()
    server = Server(declared, function, backward if callable(backward) else None, arrays, place, run.stream or None)
    arrays.begin_sweep()
    if reference:
        server = add_reference(run, server, reference, examples, rules, subject, unavailable, bool(backward))
        _apply_filter(run, filter)
        return Report(run.perform(server, arrays.takes_carriers, f"{arrays.name} {arrays.module.__version__}"))
    can_run = run.is_ready and not unavailable
    results: int | None = 1
    if can_run:
        results = None if "shapes" in rules else server.try_smallest(*types[:2])

    def perform(server: Server, results: int | None) -> Report:
        run.add_sweep(declared.name, rules, subject, types, bool(backward), results, unavailable)
        if laws:
            run.add_laws()
        _apply_filter(run, filter)
        return Report(run.perform(server, arrays.takes_carriers, f"{arrays.name} {arrays.module.__version__}"))

    with contextlib.suppress(GivesEveryResult):
        return perform(dataclasses.replace(server, is_untried=results is None), results)
    run = start()
    return perform(server, len(declared.results))


def _refuse_beside_reference(**keywords: object) -> None:
    for keyword, value in keywords.items():
        if value is not None and value is not False:
            reason = "the examples give the types" if keyword.endswith("dtype") else "a formula has no laws"
            raise TypeError(f"sweep() of a reference has no keyword {keyword!r}: {reason}")


def _tensor_types(
    operation: Operation, dtype: object, weights_dtype: object, output_dtype: object
) -> tuple[str, str, str]:
    if (dtype is not None or output_dtype is not None) and operation.is_scalar:
        raise TypeError(f"dtype is for tensor operations; the name {operation.name} says what its types are")
    if weights_dtype is not None and not operation.has_weights:
        takers = [name for name in _engine.operations() if operation_named("sweep", name).has_weights]
        raise TypeError(f"weights_dtype is for {' and '.join(takers)}, not for {operation.name}")
    tensors = "float16" if dtype is None else type_name(dtype)
    weights, output = (tensors if each is None else type_name(each) for each in (weights_dtype, output_dtype))
    valid = [tensors] if operation.is_scalar else operation.types
    for chosen in (tensors, weights, output):
        if chosen not in valid:
            raise ValueError(f"{operation.name} is checked in {' or '.join(valid)}, not in {chosen}")
    return tensors, weights, output


def _require_backward(operation: Operation, backward: object, arrays: _frameworks.Framework) -> None:
    if backward and operation.is_scalar:
        raise TypeError(f"backward is for tensor operations, not for {operation.name}")
    if backward and not callable(backward) and not arrays.has_autodiff:
        raise TypeError(f"{arrays.name} cannot derive a backward pass, so backward must be a function")


def _choose_device(arrays: _frameworks.Framework, device: str) -> tuple[str, str]:
    """The device, and why the framework cannot use it."""
    if not re.fullmatch("auto|cpu|cuda(:(0|[1-9][0-9]*))?", device):
        raise ValueError(f"unknown device {device!r}; valid: auto, cpu, cuda or cuda:N")
    if device == "cpu" and not arrays.has_cpu or device.startswith("cuda") and arrays.name == "numpy":
        raise ValueError(f"{arrays.name} has no arrays on the device {device}")
    if device == "cpu":
        return "cpu", ""
    if arrays.gpu_count() == 0:
        if device == "auto" and arrays.has_cpu:
            return "cpu", ""
        return device if ":" in device else "cuda:0", f"{arrays.name} finds no GPU"
    return device if ":" in device else f"cuda:{arrays.current_gpu()}", ""


def _subject_name(name: str | None, arrays: _frameworks.Framework, function: object) -> str:
    if name is None:
        return f"{arrays.name}.{plain_name(function).removeprefix('cupy_') or 'function'}"
    if not re.fullmatch("[A-Za-z0-9_.-]+", name):
        raise ValueError(f"a name is made of ASCII letters, digits, '_', '.' and '-', and {name!r} is not")
    return name


def _apply_filter(run: _engine.Run, given: str | Sequence[str]) -> None:
    if not isinstance(given, Sequence):
        raise TypeError(f"filter takes a glob or a list of them, not a value of type {type(given).__name__}")
    globs = [given] if isinstance(given, str) else given
    ids = run.ids
    for glob in globs or [""]:
        if not fnmatch.filter(ids, glob):
            raise ValueError(f"no check matches the filter {glob!r}; there are {', '.join(ids)}")
    for check in ids:
        if not any(fnmatch.fnmatchcase(check, glob) for glob in globs):
            run.drop(check)

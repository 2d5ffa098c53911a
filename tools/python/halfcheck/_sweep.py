"""`sweep`: from the user's arguments to a run of the engine."""

from __future__ import annotations

import fnmatch
import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _engine, _frameworks
from ._inference import framework_of
from ._options import Level, SweepOptions, as_text, contract_of, types_of
from ._report import Report
from ._serve import Server

if TYPE_CHECKING:
    from typing_extensions import Unpack

_TENSOR_TYPES = {"roi_pool": ("float16", "float32", "float64"), "instance_norm": ("float16", "float32")}


def sweep(
    operation: str,
    function: Callable[..., Any],
    /,
    *,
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
    backward: bool | Callable[..., Any] = False,
    **contract: Unpack[SweepOptions],
) -> Report:
    """Runs `function` on the inputs of `operation`, and judges every result.

    For a scalar operation, the function takes one array for each operand. The others are
    `roi_pool(input, rois, output_size, spatial_scale)`, which returns the output or (output, argmax), and
    `instance_norm(input, scale, bias, epsilon)`.

    Args:
        framework: Whose arrays the function takes. By default, that of the names which it uses.
        device: "cpu", "cuda" or "cuda:N". By default, the framework's current GPU if it has one.
        name: The subject's part of the check ids.
        level: "quick" samples a domain of 2^32 inputs, and "full" visits it whole.
        waivers: A file of accepted failures.
        filter: Globs. Only the checks whose ids match one are run.
        dtype: Of a tensor operation's tensors. By default, float16.
        weights_dtype: Of instance norm's scale and bias. By default, `dtype`.
        backward: True checks the gradients that the framework derives. A function takes the output's gradient and
            then the arguments of the forward pass, and returns the gradients.
        contract: What the function promises, such as max_ulp=1. By default, correct rounding.
    """
    types_of("sweep", operation)
    if not callable(function):
        raise TypeError(f"sweep() takes a function, not a value of type {type(function).__name__}; see judge()")
    rules = contract_of("sweep", operation, contract)
    types = _tensor_types(operation, dtype, weights_dtype)
    arrays = _frameworks.named(framework or framework_of(function))
    _require_backward(operation, backward, arrays)
    place, unavailable = _choose_device(arrays, str(device))
    subject = _subject_name(name, arrays, function)

    thread_count = None if threads is None else as_text("threads", threads)
    run = _engine.Run(place, as_text("level", level), as_text("seed", seed), thread_count, waivers)
    server = Server(operation, function, backward if callable(backward) else None, arrays, place, run.stream or None)
    arrays.begin_sweep()
    can_run = run.is_ready and not unavailable
    has = {
        "backward": bool(backward),
        "argmax": can_run and operation == "roi_pool" and server.returns_argmax(types[0]),
        "single_elements": can_run and operation == "instance_norm" and server.takes_single_elements(*types),
    }
    run.add_sweep(operation, rules, subject, types, has, unavailable)
    _apply_filter(run, filter)
    return Report(run.perform(server, arrays.takes_bfloat_as_bits, f"{arrays.name} {arrays.module.__version__}"))


def _type_name(dtype: Any) -> str:
    text = str(dtype)
    return text.removeprefix("torch.") if isinstance(dtype, str) or text.startswith("torch.") else np.dtype(dtype).name


def _tensor_types(operation: str, dtype: object, weights_dtype: object) -> tuple[str, str]:
    if dtype is not None and operation not in _TENSOR_TYPES:
        raise TypeError(f"dtype is for tensor operations; the name {operation} says what its types are")
    if weights_dtype is not None and operation != "instance_norm":
        raise TypeError(f"weights_dtype is for instance_norm, not for {operation}")
    tensors = "float16" if dtype is None else _type_name(dtype)
    weights = tensors if weights_dtype is None else _type_name(weights_dtype)
    valid = _TENSOR_TYPES.get(operation, (tensors,))
    for chosen in (tensors, weights):
        if chosen not in valid:
            raise ValueError(f"{operation} is checked in {' or '.join(valid)}, not in {chosen}")
    return tensors, weights


def _require_backward(operation: str, backward: object, arrays: _frameworks.Framework) -> None:
    if backward and operation not in _TENSOR_TYPES:
        raise TypeError(f"backward is for tensor operations, not for {operation}")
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
        while isinstance(function, functools.partial):
            function = function.func
        own = re.sub("[^A-Za-z0-9_.-]", "", str(getattr(function, "__name__", type(function).__name__)))
        return f"{arrays.name}.{own.removeprefix('cupy_') or 'function'}"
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

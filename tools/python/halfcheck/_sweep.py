"""`sweep` and `equiv`: from the user's arguments to a run of the engine."""

from __future__ import annotations

import contextlib
import dataclasses
import fnmatch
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
from ._verdict import perform, read_baseline, session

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
    level: Level | None = None,
    seed: int = 1,
    threads: int | None = None,
    waivers: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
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
        level: "quick" samples a domain of 2^32 inputs, and "full", the default, visits it whole.
        waivers: A file of accepted failures.
        baseline: A saved report. Any change since then fails.
        filter: Globs. Only the checks whose ids match one are run.
        dtype: Of a tensor operation's tensors. By default, float16.
        weights_dtype: Of weights, such as a norm's scale and bias. By default, `dtype`.
        output_dtype: Of the output and its gradient. By default, `dtype`.
        backward: True checks the gradients that the framework derives. A function takes the output's gradient and
            then the arguments of the forward pass, and returns the gradients.
        laws: Also tries the laws that the contract implies, on generated inputs.
        contract: What the function promises, such as max_ulp=1. By default, correct rounding.
    """
    request = _Request(
        "sweep",
        like,
        framework,
        device,
        name,
        level,
        seed,
        threads,
        waivers,
        baseline,
        filter,
        dtype,
        weights_dtype,
        output_dtype,
    )
    return request.run(operation, [(function, backward)], laws, contract)


def equiv(
    operation: str | Callable[..., Any],
    function: Callable[..., Any],
    other: Callable[..., Any],
    /,
    *,
    like: Sequence[Any] | None = None,
    framework: Literal["numpy", "torch", "cupy", "jax"] | None = None,
    device: object = "auto",
    name: str | None = None,
    level: Level | None = None,
    seed: int = 1,
    threads: int | None = None,
    waivers: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    filter: str | Sequence[str] = "*",
    dtype: object = None,
    weights_dtype: object = None,
    output_dtype: object = None,
    backward: bool | tuple[Callable[..., Any], Callable[..., Any]] = False,
    **options: Unpack[SweepOptions],
) -> Report:
    """Runs two functions on the inputs of `operation`, and passes if they give the same bits on all of them.

    The keywords are those of `sweep`, but that `backward` is True or a pair of functions. The operation, or the
    reference, only chooses the inputs: neither function need meet it.
    """
    if not isinstance(backward, bool) and not (isinstance(backward, tuple | list) and len(backward) == 2):
        raise TypeError("the backward of equiv() is True, or a pair of functions")
    backwards = (backward, backward) if isinstance(backward, bool) else backward
    request = _Request(
        "equiv",
        like,
        framework,
        device,
        name,
        level,
        seed,
        threads,
        waivers,
        baseline,
        filter,
        dtype,
        weights_dtype,
        output_dtype,
    )
    return request.run(operation, list(zip((function, other), backwards, strict=True)), False, options)


@dataclasses.dataclass(frozen=True)
class _Request:
    caller: Literal["sweep", "equiv"]
    like: Sequence[Any] | None
    framework: Literal["numpy", "torch", "cupy", "jax"] | None
    device: object
    name: str | None
    level: Level | None
    seed: int
    threads: int | None
    waivers: str | os.PathLike[str] | None
    baseline: str | os.PathLike[str] | None
    filter: str | Sequence[str]
    dtype: object
    weights_dtype: object
    output_dtype: object

    def run(
        self,
        operation: str | Callable[..., Any],
        kernels: Sequence[tuple[Callable[..., Any], bool | Callable[..., Any]]],  # each with its backward pass
        laws: bool,
        contract: SweepOptions,
    ) -> Report:
        function, backward = kernels[0]
        reference = Reference(operation, () if self.like is None else self.like) if callable(operation) else None
        declared = reference.operation() if reference else operation_named(self.caller, operation)
        self._require_fit(declared, reference is not None, [each for each, _ in kernels], laws, contract)
        device = self.device
        if reference:
            examples = reference.examples(contract.pop("shapes", None))
            device = reference.framework.device_of(reference.arrays[0]) if device == "auto" else device
        rules = contract_of("sweep", declared, contract)
        types = _tensor_types(declared, self.dtype, self.weights_dtype, self.output_dtype)
        arrays = _frameworks.named(
            self.framework or (reference.framework.name if reference else framework_of(function))
        )
        if not arrays.has_views:
            rules["views"] = "false"
        _require_backward(declared, backward, arrays)
        place, unavailable = _choose_device(arrays, str(device))
        subject = _subject_name(self.name, arrays, function)
        if self.caller == "equiv":  # the last part of a tensor check's id is taken
            subject += "/equiv" if declared.is_scalar else "-equiv"
        baseline = read_baseline(self.baseline, _globs_of(self.filter))

        run = self._start(place)
        servers = [
            Server(declared, forward, back if callable(back) else None, arrays, place, run.stream or None)
            for forward, back in kernels
        ]
        arrays.begin_sweep()

        def finish(servers: Sequence[Server]) -> Report:
            if self.caller == "equiv":
                run.compare(declared.name if declared.is_scalar else None, subject)
            _apply_filter(run, self.filter)
            return perform(run, servers, baseline)

        if reference:
            tried = (reference, examples, rules, subject, unavailable, bool(backward))
            # The checks of the last one stand.
            return finish([add_reference(run, server, *tried) for server in reversed(servers)][::-1])
        results: int | None = 1
        if run.is_ready and not unavailable:
            counts = [None if "shapes" in rules else server.try_smallest(*types[:2]) for server in servers]
            results = None if None in counts else counts[0]

        def sweep_with(results: int | None) -> Report:
            run.add_sweep(declared.name, rules, subject, types, bool(backward), results, unavailable)
            if laws:
                run.add_laws()
            return finish([dataclasses.replace(server, is_untried=results is None) for server in servers])

        with contextlib.suppress(GivesEveryResult):
            return sweep_with(results)
        run = self._start(place)
        return sweep_with(len(declared.results))

    def _start(self, place: str) -> _engine.Run:
        level = as_text("level", session.level if self.level is None else self.level)
        threads = None if self.threads is None else as_text("threads", self.threads)
        return _engine.Run(place, level, as_text("seed", self.seed), threads, self.waivers)

    def _require_fit(
        self, operation: Operation, is_reference: bool, functions: Sequence[object], laws: bool, contract: SweepOptions
    ) -> None:
        for function in functions:
            if not callable(function):
                kind = type(function).__name__
                raise TypeError(f"{self.caller}() takes a function, not a value of type {kind}; see judge()")
        if is_reference:
            types = {"dtype": self.dtype, "weights_dtype": self.weights_dtype, "output_dtype": self.output_dtype}
            _refuse_beside_reference(**types, laws=laws)
        elif self.like is not None:
            raise TypeError(f"like is for a reference, and {operation.name} has arguments of its own")
        for keyword in contract if self.caller == "equiv" else ():
            if operation.is_scalar or keyword in ("accuracy", "sum_depth"):
                raise TypeError(f"equiv() of {operation.name} has no keyword {keyword!r}: it asks for the same bits")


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
    return _engine.parse_name(name)


def _globs_of(given: str | Sequence[str]) -> Sequence[str]:
    if not isinstance(given, Sequence):
        raise TypeError(f"filter takes a glob or a list of them, not a value of type {type(given).__name__}")
    return [given] if isinstance(given, str) else given


def _apply_filter(run: _engine.Run, given: str | Sequence[str]) -> None:
    globs, ids = _globs_of(given), run.ids
    for glob in globs or [""]:
        if not fnmatch.filter(ids, glob):
            raise ValueError(f"no check matches the filter {glob!r}; there are {', '.join(ids)}")
    for check in ids:
        if not any(fnmatch.fnmatchcase(check, glob) for glob in globs):
            run.drop(check)

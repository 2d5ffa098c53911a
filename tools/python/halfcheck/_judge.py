"""`judge`: results that the user already has."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _engine, _frameworks
from ._frameworks import Bits, bits_of
from ._operation import operation_named
from ._options import Array, JudgeOptions, as_text, contract_of
from ._reference import Reference
from ._report import Report
from ._serve import as_list
from ._verdict import perform, read_baseline

if TYPE_CHECKING:
    from typing_extensions import Unpack


def judge(
    operation: str | Callable[..., Any],
    /,
    *operands: Any,
    output: Array | Sequence[Array] | None = None,
    gradients: Array | Sequence[Array | None] | None = None,
    name: str | None = None,
    seed: int = 1,
    threads: int | None = None,
    waivers: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    **options: Unpack[JudgeOptions],
) -> Report:
    """Judges every element of arrays that were computed elsewhere. They may be of any framework, on any device.

    A scalar operation takes its operands in order, and they are broadcast: `judge("f16_add", a, b, output=a + b)`.
    A tensor operation takes the options of `halfcheck judge` as keywords, with arrays for its files.
    A reference, which is a plain NumPy or PyTorch function, takes its own: `judge(reference, x, w, output=y)`.
    Its backward pass takes `grad_output`, and `gradients`, which has one for each floating array or None.
    """
    reference = Reference(operation, operands) if callable(operation) else None
    declared = reference.operation() if reference else operation_named("judge", operation)
    if gradients is not None and not reference:
        raise TypeError(f"gradients is for a reference; see the keywords of {declared.name}, such as grad_input")
    contract = contract_of("judge", declared, options)
    earlier = read_baseline(baseline)
    common = ("full", as_text("seed", seed), None if threads is None else as_text("threads", threads), waivers)
    gpus = map(_frameworks.gpu_of, [*as_list(output), *as_list(options.get("grad_output"))])
    device = next(filter(None, gpus), "cpu") if declared.judges_on_device else "cpu"
    run = _engine.Run(device, *common)
    if not run.is_ready:  # as in a build without CUDA. The check's id says where it ran
        device, run = "cpu", _engine.Run("cpu", *common)
    placed = functools.partial(_frameworks.given, device=device, stream=run.stream)
    if reference:
        if stray := [key for key in options if key not in ("accuracy", "sum_depth", "overflow", "grad_output")]:
            keywords = "output, grad_output, gradients, accuracy, sum_depth, overflow"
            raise TypeError(f"judge() of a reference has no keyword {stray[0]!r}; it has {keywords}")
        found = {} if gradients is None else reference.gradients_in(gradients)
        outputs = [] if found and output is None else [placed("output", each) for each in as_list(output)]
        grad_outputs = [placed("grad_output", each) for each in as_list(options.get("grad_output", ()))]
        named = [(k, f"grad_{reference.names[k]}", placed("gradients", each)) for k, each in found.items()]
        arguments = [placed(role, array) for role, array in zip(reference.names, reference.arrays, strict=True)]
        formula = reference.recorder(bool(found))([array.shape for array in reference.arrays])
        run.add_reference_judge(declared.name, contract, formula, arguments, outputs, grad_outputs, named)
    elif declared.is_scalar:
        run.add_judge(declared.name, contract, _scalars(declared.name, declared.types, operands, output), {})
    elif operands:
        raise TypeError(f"{operation} takes its arrays as keywords, such as input=x")
    else:
        given: Mapping[str, object] = {**options, "output": output}
        tensors = {key: placed(key, value) for key, value in given.items() if value is not None and key not in contract}
        run.add_judge(declared.name, contract, [], tensors)
    if name is not None:
        run.rename(_engine.parse_name(name))
    return perform(run, [], earlier)


def _scalars(operation: str, types: Sequence[str], operands: Sequence[object], output: object) -> list[Bits]:
    roles = [*"abc"[: len(types) - 1], "output"]
    if len(operands) != len(types) - 1 or output is None:
        raise TypeError(f"the call must be judge({operation!r}, {', '.join(roles)}=...)")
    arrays = []
    for role, array, wanted in zip(roles, (*operands, output), types, strict=True):
        bits, dtype = bits_of(role, array)
        if not _frameworks.can_stand_for(dtype, wanted):
            raise TypeError(f"{role} has the type {dtype}, and must have {wanted} for {operation}")
        arrays.append(bits)
    shape = arrays[-1].shape
    if _broadcast_shape(arrays[:-1]) != shape:
        shapes = " and ".join(str(array.shape) for array in arrays[:-1])
        raise ValueError(f"output has the shape {shape}, which operands of the shape {shapes} do not give")
    if arrays[-1].size == 0:
        raise ValueError("output has no elements, so there is nothing to judge")
    return [
        (np.ascontiguousarray(np.broadcast_to(bits, shape)), dtype) for bits, dtype in zip(arrays, types, strict=True)
    ]


def _broadcast_shape(arrays: Sequence[_frameworks.HostArray]) -> tuple[int, ...] | None:
    try:
        return np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        return None

"""One call of a reference."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _engine
from . import contractions  # noqa: F401 - it, and what it imports, fill the table of functions
from .traced import Recording, Traced


class Argument(NamedTuple):
    dtype: str
    shape: Sequence[int]


def _run(reference: Callable[..., Any], arguments: Sequence[Argument], recording: Recording) -> _engine.Formula:
    formula = recording.formula
    returned = reference(
        *(
            Traced(recording, formula.argument(k, dtype, list(shape)), dtype)
            for k, (dtype, shape) in enumerate(arguments)
        )
    )
    for result in returned if isinstance(returned, tuple | list) else [returned]:
        if not isinstance(result, Traced):
            raise TypeError(
                f"the reference returns a value of type {type(result).__name__}, which does not come of its arguments"
            )
        formula.add_result(recording.lift(result).node)
    return formula


def record(
    reference: Callable[..., Any], arguments: Sequence[Argument], is_torch: bool, for_gradients: bool
) -> _engine.Formula:
    if not (for_gradients and is_torch):
        return _run(reference, arguments, Recording(is_torch))
    with sys.modules["torch"].enable_grad():
        return _run(reference, arguments, Recording(is_torch, needs_grad_mode=True))


def follows_torch(reference: Callable[..., Any], examples: Sequence[Argument], are_tensors: bool) -> bool:
    """Its methods are those of the examples' framework, unless it gives its arrays to the other's functions alone."""
    recordings = [Recording(are_tensors), *([Recording(not are_tensors)] if "torch" in sys.modules else [])]
    for recording in recordings:
        with contextlib.suppress(Exception):  # it comes again when the reference is recorded
            _run(reference, examples, recording)
            if recording.callers != {not are_tensors}:
                break
    callers = set().union(*(recording.callers for recording in recordings))
    return are_tensors != (callers == {not are_tensors})

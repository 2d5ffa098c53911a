"""One call of a reference."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _engine
from . import functions  # noqa: F401 - it fills the table of functions
from .traced import Recording, Traced


class Argument(NamedTuple):
    dtype: str
    shape: Sequence[int]


def record(reference: Callable[..., Any], arguments: Sequence[Argument], is_torch: bool) -> _engine.Formula:
    recording = Recording(is_torch)
    returned = reference(
        *(
            Traced(recording, recording.formula.argument(k, dtype, list(shape)), dtype)
            for k, (dtype, shape) in enumerate(arguments)
        )
    )
    for result in returned if isinstance(returned, tuple | list) else [returned]:
        if not isinstance(result, Traced):
            raise TypeError(
                f"the reference returns a value of type {type(result).__name__}, which does not come of its arguments"
            )
        recording.formula.add_result(recording.lift(result).node)
    return recording.formula

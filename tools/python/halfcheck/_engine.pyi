from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy.typing as npt

_Path: TypeAlias = str | PathLike[str]
# The bits of an array, in C order, and the name of its type. Those on a GPU come as a DLPack capsule.
_GivenArray: TypeAlias = tuple[object, str]
# (is backward, may refuse, arguments as (DLPack object, type, is contiguous), parameters,
#  wanted results as (type, shape), the byte for free memory, a side stream or 0, the calls in its series)
_Serve: TypeAlias = Callable[
    [bool, bool, list[tuple[Any, str, bool]], list[object], list[tuple[str, tuple[int, ...]]], int | None, int, int],
    tuple[list[Any], list[int]] | str,
]

version: str

class Formula:  # each method that adds a node returns its number
    label: str  # of the nodes that are added next
    @property
    def results(self) -> int: ...  # how many it has
    def argument(self, position: int, dtype: str, shape: Sequence[int], /) -> int: ...
    def table(self, shape: Sequence[int], values: npt.NDArray[Any], /) -> int: ...
    def view(self, node: int, shape: Sequence[int], strides: Sequence[int], offset: int, /) -> int: ...
    def cast(self, node: int, dtype: str, /) -> int: ...
    def apply(self, step: str, operands: Sequence[int], number: float, traits: Sequence[str], /) -> int: ...
    def add_result(self, node: int, /) -> None: ...
    def shape(self, node: int, /) -> list[int]: ...
    def is_whole(self, node: int, /) -> bool: ...

class Run:
    def __init__(self, device: str, level: str, seed: str, threads: str | None, waivers: _Path | None, /) -> None: ...
    @property
    def is_ready(self) -> bool: ...  # the engine can use the device
    @property
    def stream(self) -> int: ...  # what must wait for the results; 0 on the host
    @property
    def ids(self) -> list[str]: ...
    def add_sweep(
        self,
        operation: str,
        contract: dict[str, str],
        name: str,
        types: tuple[str, str, str],  # of tensors, of weights and of the output
        has_backward: bool,
        results: int | None,  # how many it gives; None if it refuses the smallest tensors
        unavailable: str,
        /,
    ) -> None: ...
    def add_judge(
        self,
        operation: str,
        contract: dict[str, str],
        scalars: Sequence[_GivenArray],
        tensors: dict[str, _GivenArray],
        /,
    ) -> None: ...
    def add_reference_sweep(
        self,
        operation: str,
        contract: dict[str, str],
        name: str,
        examples: list[tuple[str, str, list[list[int]], list[int]]],  # see _reference.py
        values: Sequence[_GivenArray],  # those of the examples, or none
        result_types: list[str],
        gradients: list[int],  # the arguments that have one
        record: Callable[[list[list[int]]], Formula | str],  # from the shapes; or why it does not take them
        unavailable: str,
        /,
    ) -> None: ...
    def add_reference_judge(
        self,
        operation: str,
        contract: dict[str, str],
        formula: Formula,
        arguments: Sequence[_GivenArray],
        outputs: Sequence[_GivenArray],
        grad_outputs: Sequence[_GivenArray],
        gradients: list[tuple[int, str, _GivenArray]],  # with the position of its argument, and its name
        /,
    ) -> None: ...
    def add_laws(self) -> None: ...
    def drop(self, id: str, /) -> None: ...
    def rename(self, subject: str, /) -> None: ...
    def compare(self, scalar_operation: str | None, name: str, /) -> None: ...  # makes the checks an equivalence
    def perform(  # the report as JSON. An equivalence has two servers
        self, servers: Sequence[_Serve], takes_carriers: bool, subject: str, on_progress: Callable[[str], None], /
    ) -> str: ...

class Waivers:
    def __init__(self, path: _Path, /) -> None: ...
    def apply(self, json: str, /) -> str: ...

def operations() -> list[str]: ...
def declaration_of(operation: str | None, /) -> dict[str, Any]: ...  # see _operation.py
def carriers() -> dict[str, str]: ...
def parse_name(name: str, /) -> str: ...
def render(json: str, baseline: str | None, format: str, /) -> str: ...
def changes(json: str, baseline: str, /) -> str | None: ...  # None if the comparison passes
def part_for(json: str, baseline: str, /) -> str: ...  # of the baseline: the checks of the report's subjects
def join(reports: Sequence[str], /) -> str: ...
def succeeded(json: str, /) -> bool: ...  # the command would exit with 0
def load(path: _Path, /) -> str: ...
def failing_case(json: str, /) -> tuple[int, dict[str, str]] | None: ...  # the number of its result, and its options
def save_failing_case(json: str, folder: _Path, /) -> str: ...  # the command that judges it
def require_writable(path: _Path, /) -> None: ...
def write(path: _Path, text: str, /) -> None: ...

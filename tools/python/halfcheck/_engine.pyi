from collections.abc import Callable
from os import PathLike
from typing import Any, TypeAlias

import numpy.typing as npt

_Path: TypeAlias = str | PathLike[str]
# The bits of an array, in C order, and the name of its type.
_HostArray: TypeAlias = tuple[npt.NDArray[Any], str]
# (is backward, may refuse, arguments as (DLPack object, type, is contiguous), parameters,
#  wanted results as (type, shape), the byte for free memory)
_Serve: TypeAlias = Callable[
    [bool, bool, list[tuple[Any, str, bool]], list[object], list[tuple[str, tuple[int, ...]]], int | None],
    list[Any] | str,
]

version: str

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
        self, operation: str, contract: dict[str, str], scalars: list[_HostArray], tensors: dict[str, _HostArray], /
    ) -> None: ...
    def add_laws(self) -> None: ...
    def drop(self, id: str, /) -> None: ...
    def perform(self, serve: _Serve | None, takes_carriers: bool, subject: str, /) -> str: ...  # the report as JSON

def operations() -> list[str]: ...
def declaration_of(operation: str, /) -> dict[str, Any]: ...  # see _operation.py
def carriers() -> dict[str, str]: ...
def render(json: str, format: str, /) -> str: ...
def succeeded(json: str, /) -> bool: ...  # the command would exit with 0
def load(path: _Path, /) -> str: ...
def failing_case(json: str, /) -> tuple[int, dict[str, str]] | None: ...  # the number of its result, and its options
def save_failing_case(json: str, folder: _Path, /) -> str: ...  # the command that judges it
def write(path: _Path, text: str, /) -> None: ...

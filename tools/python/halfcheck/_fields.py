"""The objects of a JSON report as records. docs/reports.md says what each field means."""

import dataclasses
import functools
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

Status = Literal["pass", "fail", "waived", "skipped", "error"]
Coverage = Literal["exhaustive", "every-pattern", "boundary", "sampled", "given", "partial"]


@dataclasses.dataclass(frozen=True)
class Values:
    inputs: tuple[str, ...]
    got: str
    want: str


@dataclasses.dataclass(frozen=True)
class Witness:
    """One case. Its numbers are bits in hex, and `values` has them in decimal."""

    inputs: tuple[str, ...]
    got: str
    want: str
    values: Values
    index: int
    place: str | None = None
    context_dependent: bool = False
    ulp: float | None = None

    def __str__(self) -> str:
        inputs = ", ".join(f"{value} ({bits})" for value, bits in zip(self.values.inputs, self.inputs, strict=True))
        case = "; ".join(part for part in (self.place, inputs) if part)
        return f"{case}: got {self.values.got} ({self.got}), want {self.values.want} ({self.want})"


@dataclasses.dataclass(frozen=True)
class Contract:
    rules: str
    source: str


@dataclasses.dataclass(frozen=True)
class Domain:
    name: str
    version: int
    seed: int


@dataclasses.dataclass(frozen=True)
class Share:
    done: int
    of: int
    coverage: Coverage


@dataclasses.dataclass(frozen=True)
class Ladder:
    ladder: str
    safe_to: str | None
    limit: str | None
    fails: bool


@dataclasses.dataclass(frozen=True)
class Shapes:
    judged: int
    ranges: str
    refused: tuple[str, ...]
    forms: str
    not_tried: str


@dataclasses.dataclass(frozen=True)
class SavedArray:
    name: str
    dtype: str
    shape: tuple[int, ...]
    bytes: str = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True)
class FailingCase:
    arrays: tuple[SavedArray, ...]
    options: dict[str, str] = dataclasses.field(hash=False)


@dataclasses.dataclass(frozen=True)
class ErrorMap:
    of: str
    shape: tuple[int, ...]
    columns: int
    cells: str = dataclasses.field(repr=False)


@dataclasses.dataclass(frozen=True)
class Replay:
    command: tuple[str, ...]
    variables: dict[str, str] = dataclasses.field(hash=False)


@dataclasses.dataclass(frozen=True)
class Misrounded:
    count: int
    histogram: tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class ClassCount:
    cases: int
    mismatches: int


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """The outcome of one check."""

    id: str
    family: str
    status: Status
    coverage: Coverage
    level: Literal["quick", "full", "deep"]
    contract: Contract
    domain: Domain
    cases: int
    mismatches: int
    unjudged: int
    max_ulp: float | None
    digest: str
    region_size: int
    region_digests: tuple[str, ...]
    seconds: float
    diagnosis: str | None
    witnesses: tuple[Witness, ...]
    reason: str | None = None
    share: Share | None = None
    max_bound_used: float | None = None
    max_error: float | None = None
    envelope: tuple[Ladder, ...] = ()
    worst: Witness | None = None
    misrounded: Misrounded | None = None
    classes: dict[str, ClassCount] = dataclasses.field(default_factory=dict, hash=False)
    mismatches_by_region: dict[str, int] = dataclasses.field(default_factory=dict, hash=False)
    failure_map: str | None = None
    error_by_input: tuple[tuple[float, ...], ...] = ()
    notes: tuple[str, ...] = ()
    inputs: str | None = None
    out_of_bounds: bool = False
    shapes: Shapes | None = None
    not_finite: int = 0
    pinned: int | None = None
    failing_case: FailingCase | None = None
    failing_inputs: tuple[tuple[tuple[str, ...], ...], ...] = ()
    error_map: ErrorMap | None = None
    replay: Replay | None = None

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert result` can fail."""
        coverage = self.share.coverage if self.share else self.coverage
        return self.status in ("pass", "waived") and not (coverage == "given" and self.unjudged != 0)

    def __str__(self) -> str:
        counts = f"{self.mismatches:,} of {self.cases:,} wrong ({self.coverage})" if self.cases else None
        unjudged = f"{self.unjudged:,} unjudged" if self.unjudged else None
        return f"{self.status} {self.id}: {'; '.join(filter(None, (counts, unjudged, self.diagnosis, self.reason)))}"

    def __repr__(self) -> str:
        return f"<Result {self}>"


@dataclasses.dataclass(frozen=True)
class Environment:
    halfcheck: str
    gpu: str
    driver: str
    cuda: str
    compiler: str
    flags: str
    cpu: str
    isa: str
    source: str | None = None
    files: dict[str, str] = dataclasses.field(default_factory=dict, hash=False)
    variables: dict[str, str] = dataclasses.field(default_factory=dict, hash=False)


@dataclasses.dataclass(frozen=True)
class Shards:
    count: int
    held: tuple[int, ...]


Record = TypeVar("Record")


@functools.cache
def _field_types(kind: type) -> dict[str, Any]:
    return typing.get_type_hints(kind)


def _convert(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return _convert(arguments[0], value)
    if origin is tuple:
        return tuple(_convert(arguments[0], item) for item in value)
    if origin is dict:
        return {key: _convert(arguments[1], item) for key, item in value.items()}
    return record(kind, value) if isinstance(kind, type) and dataclasses.is_dataclass(kind) else value


def record(kind: type[Record], fields: Mapping[str, Any]) -> Record:
    """The record that a JSON object stands for."""
    kinds = _field_types(typing.cast(type, kind))
    return kind(**{key: _convert(kinds[key], value) for key, value in fields.items()})

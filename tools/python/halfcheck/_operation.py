"""What the engine declares of an operation. The package knows nothing else of any."""

import dataclasses
import enum
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _engine


class Role(NamedTuple):
    """An argument or a result."""

    name: str
    axes: Sequence[str] = ()
    has_gradient: bool = False
    is_weight: bool = False
    neutral: float = 0


class Takes(enum.IntEnum):
    """As in verify/operations/settings.hpp."""

    WORD = 0
    ARRAY = 1
    NOTHING = 2
    PAIR = 3
    SHAPES = 4
    TRUTH = 5


class Option(NamedTuple):
    name: str
    takes: int
    in_sweep: bool
    in_judge: bool


@dataclasses.dataclass(frozen=True)
class Operation:
    name: str
    is_scalar: bool
    types: list[str]  # of a scalar operation's operands and result, or those that a tensor operation is checked in
    options: list[Option]
    arguments: list[Role]
    results: list[Role]
    parameters: Sequence[object]  # of the smallest call
    may_refuse_smallest: bool
    call_order: Sequence[int] = ()  # positions among the arguments and then the parameters, unless that is the order
    judges_on_device: bool = False
    needs_every_result: bool = False

    @property
    def has_weights(self) -> bool:
        return any(role.is_weight for role in self.arguments)

    def in_call_order(self, *values: Any) -> Sequence[Any]:
        return [values[k] for k in self.call_order] or values


def operation_of_formulas() -> Operation:
    """It has their options, and neither a name nor arguments."""
    return _from_fields("", _engine.declaration_of(None))


def operation_named(call: str, name: object) -> Operation:
    if not isinstance(name, str):
        raise TypeError(
            f"{call}() first takes an operation's name or a reference, not a value of type {type(name).__name__}"
        )
    return _from_fields(name, _engine.declaration_of(name))


def _from_fields(name: str, fields: dict[str, Any]) -> Operation:
    names = [*(role[0] for role in fields.get("arguments", ())), *fields.get("parameter_names", ())]
    return Operation(
        name,
        "arguments" not in fields,
        fields["types"],
        [Option(*option) for option in fields["options"]],
        [Role(*role) for role in fields.get("arguments", "abc"[: len(fields["types"]) - 1])],
        [Role(*role) for role in fields.get("results", [["result"]])],
        fields.get("parameters", ()),
        fields.get("may_refuse_smallest", False),
        [names.index(each) for each in fields.get("signature", ())],
        fields.get("judges_on_device", False),
        fields.get("needs_every_result", False),
    )

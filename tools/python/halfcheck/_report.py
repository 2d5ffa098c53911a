"""A report, and what can be done with one. The engine writes every format."""

import html
import json
import os
from pathlib import Path
from typing import Any, Literal

import numpy as np

from . import _engine
from ._fields import Environment, Result, Shards, Witness, record
from ._frameworks import CARRIERS

Format = Literal["json", "junit", "html", "text"]
_SUFFIXES: dict[str, Format] = {".json": "json", ".xml": "junit", ".html": "html", ".txt": "text"}


class Report:
    """What `sweep`, `equiv`, `judge` and `load` return: the fields of the JSON report, and totals over its results."""

    def __init__(self, json_text: str, /, *, _baseline: str | None = None) -> None:
        self._json = json_text
        self._baseline = _baseline
        fields = json.loads(json_text)
        self.schema: int = fields["schema"]
        self.environment = record(Environment, fields["environment"])
        self.command: tuple[str, ...] = tuple(fields["command"])
        self.seed: int = fields["seed"]
        self.device: str = fields["device"]
        self.reference: str = fields["reference"]
        self.partial: bool = fields["partial"]
        self.fallback: str | None = fields.get("fallback")
        self.seconds: float = fields["seconds"]
        self.results = tuple(record(Result, result) for result in fields["results"])
        self.shards = record(Shards, fields["shards"]) if "shards" in fields else None
        self.unused_waivers: tuple[str, ...] = tuple(fields.get("unused_waivers", ()))
        self.started: str | None = fields.get("started")
        self.commit: str | None = fields.get("commit")

    @property
    def changes(self) -> str | None:
        """How it differs from its baseline. None if it has none, or if the comparison passes."""
        return None if self._baseline is None else _engine.changes(self._json, self._baseline)

    @property
    def result(self) -> Result:
        """The only result. A scalar operation has one, and a tensor operation may have several.

        Beside one check of values, checks of shapes do not count, but one of them that fails is returned in its place.
        """
        if len(self.results) != 1 and sum(result.shapes is None for result in self.results) != 1:
            raise ValueError(f"the report has {len(self.results)} results; choose among report.results")
        return next((result for result in self.results if not result), self.results[0])

    @property
    def passed(self) -> bool:
        """Whether every check ran to its end, and passed or was waived, as in any baseline. A skip is never a pass."""
        return all(self.results) and self.shards is None and _engine.succeeded(self._json) and self.changes is None

    @property
    def status(self) -> Literal["pass", "waived", "fail", "error", "skipped", "changed", "incomplete"]:
        """The worst among the results; or else "changed" from the baseline, or "incomplete" if not all was judged."""
        statuses = {result.status for result in self.results}
        for status in ("error", "fail", "skipped"):
            if status in statuses:
                return status
        if not self.passed:
            return "incomplete" if self.changes is None else "changed"
        return "waived" if "waived" in statuses else "pass"

    @property
    def cases(self) -> int:
        return sum(result.cases for result in self.results)

    @property
    def mismatches(self) -> int:
        return sum(result.mismatches for result in self.results)

    @property
    def unjudged(self) -> int:
        return sum(result.unjudged for result in self.results)

    @property
    def max_ulp(self) -> float | None:
        return max((result.max_ulp for result in self.results if result.max_ulp is not None), default=None)

    @property
    def diagnosis(self) -> str | None:
        """That of the first result which has one."""
        return next((result.diagnosis for result in self.results if result.diagnosis), None)

    @property
    def witnesses(self) -> tuple[Witness, ...]:
        return tuple(witness for result in self.results for witness in result.witnesses)

    @property
    def failing_case(self) -> dict[str, Any] | None:
        """The smallest failing call of a kernel, as keywords with which `judge` fails too. bfloat16 comes as uint16."""
        found = _engine.failing_case(self._json)
        if found is None or (case := self.results[found[0]].failing_case) is None:
            return None
        return found[1] | {
            array.name: np.frombuffer(bytearray.fromhex(array.bytes), CARRIERS[array.dtype]).reshape(array.shape)
            for array in case.arrays
        }

    def save_failing_case(self, folder: str | os.PathLike[str]) -> str:
        """Writes the arrays of `failing_case` as .npy files, and returns the command that judges them."""
        if command := _engine.save_failing_case(self._json, folder):
            return command
        raise ValueError("the report has no failing case: no kernel failed, or only on more than 1 MiB of tensors")

    def save(self, path: str | os.PathLike[str], format: Format | None = None) -> None:
        """Replaces the file whole, or not at all. Without a format, the suffix says: .json, .xml, .html or .txt."""
        chosen = format or _SUFFIXES.get(Path(path).suffix.lower())
        if chosen is None:
            raise ValueError(f"{os.fspath(path)} has none of the suffixes {', '.join(_SUFFIXES)}, so give a format")
        if chosen not in _SUFFIXES.values():
            raise ValueError(f"unknown format {chosen!r}; valid: {', '.join(_SUFFIXES.values())}")
        _engine.write(path, _engine.render(self._json, self._baseline, chosen))

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return _engine.render(self._json, self._baseline, "text").rstrip()

    def _repr_html_(self) -> str:
        """For a notebook. The frame keeps the page's script and style from the notebook's own."""
        page = html.escape(_engine.render(self._json, self._baseline, "html"))
        style = "width: 100%; height: 40rem; border: 0; resize: vertical"
        return f'<iframe title="halfcheck report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        if len(self.results) == 1 and self.changes is None:
            return f"<Report {self.result}>"
        return f"<Report {self.status}: {len(self.results)} checks, {self.mismatches:,} of {self.cases:,} wrong>"


def load(path: str | os.PathLike[str]) -> Report:
    """Reads a JSON report of `Report.save` or of the command."""
    os.stat(path)  # for the OSError that callers expect
    return Report(_engine.load(path))


def assert_passes(report: Report) -> None:
    """Raises AssertionError unless the report passed. The first line of its message is the diagnosis."""
    __tracebackhide__ = True  # pytest then points at the caller
    if not isinstance(report, Report):
        raise TypeError(f"assert_passes() takes a Report, not a value of type {type(report).__name__}")
    if not report.passed:
        otherwise = "the run is incomplete" if report.changes is None else "it differs from its baseline"
        headline = next((str(result) for result in report.results if not result), otherwise)
        raise AssertionError(f"{headline}\n\n{report}")

"""From a run that has its checks to its report: progress, the baseline, and whoever collects verdicts."""

import dataclasses
import fnmatch
import json
import os
import sys
import time
from collections.abc import Callable, Sequence

from . import _engine
from ._options import Level
from ._report import Report
from ._serve import Server


@dataclasses.dataclass
class Session:
    """What the pytest plugin sets."""

    level: Level = "full"
    collect: Callable[[str], str] = str  # takes each report as JSON, and returns it with more waivers applied


session = Session()


class NotebookProgress:
    """A notebook is no terminal, but it does rewrite a line. The engine serves terminals itself."""

    def __init__(self) -> None:
        self._width = 0
        self._next = 0.0

    def __call__(self, text: str) -> None:
        if "ipykernel" in sys.modules and time.monotonic() >= self._next:
            self._next = time.monotonic() + 0.25
            self._width = max(self._width, len(text))
            print("\r" + text.ljust(self._width), end="", flush=True)

    def erase(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", flush=True)


def keep_results(report: str, is_kept: Callable[[str], bool]) -> str:
    """A report with only the results whose ids are kept. It stays whole if that would leave none."""
    fields = json.loads(report)
    kept = [result for result in fields["results"] if is_kept(result["id"])]
    return json.dumps(fields | {"results": kept}) if kept else report


def read_baseline(path: str | os.PathLike[str] | None, globs: Sequence[str] = ("*",)) -> str | None:
    if path is None:
        return None
    os.stat(path)  # for the OSError that callers expect
    return keep_results(_engine.load(path), lambda check: any(fnmatch.fnmatchcase(check, glob) for glob in globs))


def perform(run: _engine.Run, servers: Sequence[Server], baseline: str | None) -> Report:
    arrays = servers[0].framework if servers else None
    subject = f"{arrays.name} {arrays.module.__version__}" if arrays else ""
    progress = NotebookProgress()
    try:
        report = session.collect(run.perform(servers, bool(arrays and arrays.takes_carriers), subject, progress))
    finally:
        progress.erase()
    return Report(report, _baseline=baseline and _engine.part_for(report, baseline))

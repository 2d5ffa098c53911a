"""Gathers every verdict of a pytest run into one report, and holds that to a baseline. docs/gates.md is the guide."""

import contextlib
import json
import re
from collections import Counter
from collections.abc import Generator, Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

import pytest

from . import _engine, _verdict
from ._report import Report

_FILES = {
    "json": "write every halfcheck verdict to this JSON report",
    "html": "write them as one web page",
    "baseline": "fail if any has changed since this JSON report",
    "waivers": "accept the known deviations that this TOML file lists",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("halfcheck")
    for name, purpose in _FILES.items():
        group.addoption(f"--halfcheck-{name}", metavar="FILE", help=purpose)
    group.addoption("--halfcheck-level", choices=["quick", "full", "deep"], help="for sweeps that name no level")


def pytest_configure(config: pytest.Config) -> None:
    given = {name: config.getoption(f"halfcheck_{name}") for name in _FILES}
    files = {name: config.invocation_params.dir / path for name, path in given.items() if path is not None}
    before = _verdict.session.level, _verdict.session.collect

    def restore() -> None:
        _verdict.session.level, _verdict.session.collect = before

    config.add_cleanup(restore)
    _verdict.session.level = config.getoption("halfcheck_level") or _verdict.session.level
    if not files:
        return
    try:
        recorder = _Recorder(_engine.Waivers(files["waivers"]) if "waivers" in files else None)
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(_Gate(config, files, recorder))
    except (OSError, ValueError) as error:
        raise pytest.UsageError(f"halfcheck: {error}") from None
    config.pluginmanager.register(recorder)
    _verdict.session.collect = recorder.collect


class _Recorder:
    """Names each verdict after the test, fixture or module that asked for it. Under xdist it works in the workers."""

    def __init__(self, waivers: _engine.Waivers | None) -> None:
        self.waivers = waivers
        self.pending: list[str] = []
        self._owner = ""
        self._seen: Counter[str] = Counter()

    def collect(self, report: str) -> str:
        own = json.loads(report)
        self._seen.update(result["id"] for result in own["results"])
        results = []
        for result in own["results"]:
            number = self._seen[result["id"]]
            results.append(result | {"id": f"{result['id']}@{self._owner}" + (f"#{number}" if number > 1 else "")})
        named = json.dumps(own | {"results": results})
        if self.waivers:
            named = self.waivers.apply(named)
            waived = zip(json.loads(named)["results"], own["results"], strict=True)
            report = _engine.join([json.dumps(own | {"results": [new | {"id": old["id"]} for new, old in waived]})])
        self.pending.append(named)
        return report

    @contextlib.contextmanager
    def _owned_by(self, owner: str) -> Iterator[None]:
        before = self._owner, self._seen
        self._owner, self._seen = owner.encode(errors="backslashreplace").decode(), Counter()
        try:
            yield
        finally:
            self._owner, self._seen = before

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Iterator[None]:
        with self._owned_by(collector.nodeid):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        with self._owned_by(item.nodeid):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Iterator[None]:
        """Which test first needs a shared fixture is chance, so its verdicts have a name of their own."""
        index = f"[{getattr(request, 'param_index', 0)}]" if hasattr(request, "param") else ""
        owner = f"{request.node.nodeid}::{request.fixturename}{index}"
        with contextlib.nullcontext() if request.scope == "function" else self._owned_by(owner):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        report.halfcheck_reports, self.pending = self.pending, []
        if not report.passed:
            fixtures = getattr(item, "fixturenames", ())
            scopes = ["", *(node.nodeid for node in item.listchain())]
            report.halfcheck_fixtures = [f"{scope}::{name}" for scope in scopes for name in fixtures]


class _Gate:
    """Joins what the recorders send, and gives the verdict on the whole."""

    def __init__(self, config: pytest.Config, files: dict[str, Path], recorder: _Recorder) -> None:
        if len({path.resolve() for path in files.values()}) != len(files):
            raise ValueError("two of its options name one file, which a report would overwrite")
        for name in files.keys() & {"json", "html"}:
            _engine.require_writable(files[name])
        self._config = config
        self._files = files
        self._recorder = recorder
        self._baseline = _verdict.read_baseline(files.get("baseline"))
        self._reports: list[str] = []
        self._ran: set[str] = set()
        self._uncollected: set[str] = set()
        self._lines: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.add(report.nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ran |= {report.nodeid, *getattr(report, "halfcheck_fixtures", ())}
        self._reports += getattr(report, "halfcheck_reports", ())

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._config.option.collectonly:
            return
        is_cut_short = session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        try:
            passed = self._conclude(bool(is_cut_short or session.shouldfail or session.shouldstop))
        except (OSError, ValueError) as error:
            self._lines.append(str(error))
            passed = False
        if not passed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines:
            terminalreporter.section("halfcheck")
            terminalreporter.line("\n".join(self._lines))

    def _conclude(self, is_cut_short: bool) -> bool:
        reports = _without_repeats(self._reports + self._recorder.pending)
        if not reports:
            self._lines.append("No test asked halfcheck for a verdict, so there is no report.")
            return self._files.keys() == {"waivers"}
        fields = json.loads(_engine.join(reports))
        joined = _engine.join([json.dumps(fields | {"partial": fields["partial"] or is_cut_short})])
        if self._recorder.waivers:
            joined = self._recorder.waivers.apply(joined)
        ids = {result["id"] for result in fields["results"]}
        baseline = self._baseline and _verdict.keep_results(self._baseline, lambda id: id in ids or self._is_due(id))
        report = Report(joined, _baseline=baseline)
        counts = Counter(result.status for result in report.results)
        self._lines.append("Checks: " + ", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
        self._lines += [f"unused waiver {waiver}" for waiver in report.unused_waivers]
        if self._baseline:
            self._lines.append((report.changes or "No change since the baseline.").rstrip())
        for name in ("json", "html"):
            if name in self._files:
                report.save(self._files[name], name)
                self._lines.append(f"Wrote {self._files[name]}")
        return report.changes is None

    def _is_due(self, check: str) -> bool:
        """The checks of tests that the command line leaves out are not gone."""
        config, owner = self._config, re.sub(r"#\d+$", "", check.partition("@")[2])
        # A module that was skipped may have needed any fixture of its package or of the session.
        scope = PurePosixPath(owner.partition("::")[0])
        for node in (PurePosixPath(nodeid.partition("::")[0]) for nodeid in self._uncollected):
            if scope.is_relative_to(node) or node.is_relative_to(scope):
                return True
        is_narrowed = any(config.getoption(name, None) for name in ("keyword", "markexpr", "deselect", "lf"))
        if is_narrowed or any("::" in argument for argument in config.args):
            # The verdicts of a shared fixture are due if a test that needs it was skipped.
            return not self._ran.isdisjoint((owner, re.sub(r"\[\d+\]$", "", owner)))
        here, file = config.invocation_params.dir, (config.rootpath / owner.partition("::")[0]).resolve()

        def lies_in(paths: list[str] | None) -> bool:
            return any(file.is_relative_to((here / path).resolve()) for path in paths or ())

        globs = [str(here / glob) for glob in config.getoption("ignore_glob") or ()]
        is_ignored = any(fnmatch(str(path), glob) for path in (file, *file.parents) for glob in globs)
        return lies_in(config.args) and not is_ignored and not lies_in(config.getoption("ignore"))


def _without_repeats(reports: list[str]) -> list[str]:
    """Each worker sets up shared fixtures anew. Of results with one id, the worst stands."""
    gravity = ["error", "fail", "waived", "pass", "skipped"]
    runs = [json.loads(report) for report in reports]
    chosen: dict[str, dict[str, Any]] = {}
    for result in sorted(
        (each for run in runs for each in run["results"]), key=lambda each: gravity.index(each["status"])
    ):
        chosen.setdefault(result["id"], result)
    for run in runs:
        run["results"] = [result for result in run["results"] if chosen[result["id"]] is result]
    kept = sorted((run for run in runs if run["results"]), key=lambda run: run["results"][0]["id"].partition("@")[::-1])
    return [json.dumps(run) for run in kept]

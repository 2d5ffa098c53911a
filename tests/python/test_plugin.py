"""The pytest plugin, in runs of their own."""

import json
import subprocess
import sys

import pytest

TESTS = """
import os
import halfcheck
import numpy as np
import pytest

X = np.float16([1, np.nan, -np.inf])

@pytest.fixture(scope="module")
def shared():
    return halfcheck.judge("f16_neg", X, output=-X)

@pytest.mark.parametrize("text", ["a", "<b>@/cuda/"])
def test_twice(shared, text):
    for _ in range(2):
        halfcheck.assert_passes(halfcheck.judge("f16_abs", X, output=np.abs(X)))

def test_sweep():
    change = os.environ.get("CHANGE")
    if change == "skip":
        pytest.skip()
    def magnitude(a):
        y = np.abs(a)
        y[np.isnan(a) & (change == "nan")] = np.nan
        y[(a == -np.inf) & (change == "bug")] = 0
        return y
    halfcheck.assert_passes(halfcheck.sweep("f16_abs", magnitude))
"""
SWEEP = "f16_abs/cpu/numpy.magnitude@test_kernels.py::test_sweep"


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "test_kernels.py").write_text(TESTS)
    (tmp_path / "pytest.ini").write_text("")
    monkeypatch.chdir(tmp_path)

    def run(*options, status=0, change=""):
        monkeypatch.setenv("CHANGE", change)
        command = [sys.executable, "-m", "pytest", "-p", "halfcheck.pytest_plugin", *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def results_in(path):
    return {result["id"]: result for result in json.loads(path.read_text())["results"]}


def test_every_verdict_lands_in_one_report(run, tmp_path):
    run("--halfcheck-json=r.json", "--halfcheck-html=r.html", "--halfcheck-level=quick")
    results = results_in(tmp_path / "r.json")
    assert len(results) == 6
    assert results[SWEEP]["level"] == "quick"
    assert {"test_kernels.py::shared", "test_kernels.py::test_twice[a]#2"} < {id.partition("@")[2] for id in results}
    assert "PASS: 6 passed" in (tmp_path / "r.html").read_text()


def test_xdist_gives_the_same_report(run, tmp_path):
    pytest.importorskip("xdist")
    run("--halfcheck-json=old.json")
    assert "No change" in run("-n2", "--halfcheck-baseline=old.json", "--halfcheck-json=new.json")
    assert list(results_in(tmp_path / "new.json")) == list(results_in(tmp_path / "old.json"))
    assert f"changed {SWEEP}" in run("-n2", "--halfcheck-baseline=old.json", change="nan", status=1)


def test_a_change_or_a_skip_fails_the_run_but_a_deselected_test_does_not(run):
    run("--halfcheck-json=old.json")
    assert f"changed {SWEEP}" in run("--halfcheck-baseline=old.json", change="nan", status=1)
    assert f"gone {SWEEP}" in run("--halfcheck-baseline=old.json", change="skip", status=1)
    assert "No change" in run("--halfcheck-baseline=old.json", "-k=twice")
    assert "no report" in run("--halfcheck-baseline=old.json", "-k=sweep", change="skip", status=1)


OTHER = """
import os
import halfcheck
import numpy as np
import pytest

if os.environ["CHANGE"] == "module":
    pytest.importorskip("absent")

@pytest.fixture(scope="session", params=[1])
def verdict():
    if os.environ["CHANGE"] == "fixture":
        pytest.skip()
    return halfcheck.judge("f16_neg", np.float16([1]), output=np.float16([-1]))

def test_other(verdict):
    assert verdict
"""


def test_a_skipped_fixture_or_module_fails_a_narrowed_run(run, tmp_path):
    (tmp_path / "test_other.py").write_text(OTHER)
    run("--halfcheck-json=old.json")
    for change in ("fixture", "module"):
        assert "gone f16_neg" in run("--halfcheck-baseline=old.json", "-m=not slow", change=change, status=1)
    assert "No change" in run("--halfcheck-baseline=old.json", "-k=twice", change="fixture")


def test_an_ignored_file_is_not_gone(run, tmp_path):
    (tmp_path / "test_other.py").write_text(OTHER)
    run("--halfcheck-json=old.json")
    for option in ("--ignore=test_kernels.py", "--ignore-glob=*kernels*"):
        assert "No change" in run("--halfcheck-baseline=old.json", option)


@pytest.mark.parametrize("check", [SWEEP, SWEEP.partition("@")[0]])
def test_a_waiver_lets_the_test_pass(run, tmp_path, check):
    (tmp_path / "w.toml").write_text(f'[[waiver]]\nid = "{check}"\nwhere = "a is -inf"\nreason = "known"\n')
    assert "unused" not in run("--halfcheck-waivers=w.toml", "--halfcheck-json=r.json", change="bug")
    assert results_in(tmp_path / "r.json")[SWEEP]["status"] == "waived"
    assert f"unused waiver {check}" in run("--halfcheck-waivers=w.toml")


def test_bad_files_are_refused_before_any_test(run):
    assert "missing.json" in run("--halfcheck-baseline=missing.json", status=4)
    assert "overwrite" in run("--halfcheck-baseline=r.json", "--halfcheck-json=r.json", status=4)
    assert "nowhere" in run("--halfcheck-html=nowhere/r.html", status=4)

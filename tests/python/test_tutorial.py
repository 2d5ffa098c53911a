"""Follows docs/tutorial.md as a reader would: writes its files, applies its patches, and runs its commands."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", PAGE, re.M | re.S)

# A test build has no entry points, and an installed package must not load its plugin twice.
PROGRAMS = {"python": [sys.executable], "pytest": [sys.executable, "-m", "pytest", "-p", "halfcheck.pytest_plugin"]}
ENVIRONMENT = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTHONDONTWRITEBYTECODE": "1"}


def append(folder, code):
    """The block's first line names its file."""
    with (folder / re.match(r"# (\w+\.py)", code)[1]).open("a") as file:
        file.write(code)


def patch(path, diff):
    old, new = ("".join(re.findall(rf"^[ {sign}](.*\n)", diff, re.M)) for sign in "-+")
    assert path.read_text().count(old) == 1, diff
    path.write_text(path.read_text().replace(old, new))


def run(folder, session):
    """Returns the exit status. Each quoted line must be a whole line of the output, in order; `...` is any text."""
    command, *quoted = session.splitlines()
    program, *arguments = shlex.split(command.removeprefix("$ "))
    done = subprocess.run([*PROGRAMS[program], *arguments], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    output = done.stderr + done.stdout
    lines = (line.removeprefix("E ").strip() for line in output.splitlines())  # pytest marks an exception's lines
    for line in quoted:
        pattern = ".*".join(map(re.escape, line.strip().split("...")))
        assert line == "..." or any(re.fullmatch(pattern, each) for each in lines), f"{line}\nis not in\n{output}"
    return done.returncode


def test_each_step_does_what_the_page_says(tmp_path):
    statuses = []
    for language, block in BLOCKS:
        if language == "python":
            append(tmp_path, block)
        elif language == "diff":
            patch(tmp_path / "kernel.py", block)
        elif language == "console":
            statuses.append(run(tmp_path, block))
        else:
            assert language == "yaml", block
    assert statuses == [1, 0, 0, 1]  # the fault, its reproducer, the fix, and the gate after a change
    assert "rms_norm/cpu/numpy.kernel" in (tmp_path / "report.html").read_text()


def test_both_ci_jobs_run_that_gate():
    gate = re.findall(r"^\$ (pytest .*)", PAGE, re.M)[-1]
    jobs = [block for language, block in BLOCKS if language == "yaml"]
    assert [re.findall(r"- (?:run: )?(pytest .*)", job) for job in jobs] == [[gate], [gate]]

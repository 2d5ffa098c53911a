"""Runs the built command as a user would. HALFCHECK names it; the default is build/bin/halfcheck."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HALFCHECK = str(Path(os.environ.get("HALFCHECK", ROOT / "build/bin/halfcheck")).resolve())
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
CACHE = (Path(HALFCHECK).parents[1] / "CMakeCache.txt").read_text()
SANITIZED = re.search(r"^HALFCHECK_SANITIZE:\w+=.", CACHE, re.M)
NVCC = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")


class CommandTest(unittest.TestCase):
    """Each test has a folder of its own, in which the command runs."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_command(self, *arguments, status=0, env=None, stdin=b"", launcher=()):
        done = subprocess.run(
            [*launcher, HALFCHECK, *arguments],
            cwd=self.folder,
            env=os.environ | {"XDG_CACHE_HOME": str(Path(HALFCHECK).parents[1] / "cache")} | (env or {}),
            input=stdin,
            capture_output=True,
            check=False,
            timeout=300,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def script(self, name, text):
        path = self.write(name, f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)

    def load(self, name):
        return json.loads((self.folder / name).read_text())

    def report(self, *arguments, **options):
        self.run_command(*arguments, "--json", "report.json", **options)
        return self.load("report.json")

    def assert_refused(self, arguments, *causes, **options):
        done = self.run_command(*arguments, status=2, **options)
        self.assertEqual(done.stdout, "")
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        for cause in causes:
            self.assertIn(cause, done.stderr)

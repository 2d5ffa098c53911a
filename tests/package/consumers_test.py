"""Builds and runs the guides' examples outside the checkout: from CPack's archive, and through FetchContent."""

import filecmp
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HALFCHECK", ROOT / "build/bin/halfcheck")).resolve().parents[1]
GUIDES = [*sorted((ROOT / "docs").glob("own-*.md")), ROOT / "docs/properties.md"]


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.M | re.S)


def cached(name):
    return re.search(rf"^{name}:\w+=(.*)|\Z", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


class Guides(unittest.TestCase):
    def test_show_only_code_that_is_in_the_examples(self):
        examples = " ".join("".join(file.read_text() for file in (ROOT / "docs/examples").glob("*.*")).split())
        shown = [block for page in [*GUIDES, ROOT / "README.md"] for block in blocks(page, "cpp|c|cmake")]
        self.assertGreater(len(shown), 8)
        for block in shown:
            self.assertTrue(" ".join(block.split()) in examples, block)


@unittest.skipIf(cached("HALFCHECK_SANITIZE"), "a consumer of a sanitized build would need the same flags")
class ConsumerTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.ran = set()
        self.examples = shutil.copytree(ROOT / "docs/examples", self.folder / "examples")

    def call(self, *command, **options):
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        done = subprocess.run(command, check=False, **options)
        self.assertEqual(done.returncode, 0, done.stdout[-4000:])
        return done.stdout

    def build(self, target, *options):
        self.call("cmake", "-S", self.examples, "-B", "build", "-G", cached("CMAKE_GENERATOR"), *options)
        self.call("cmake", "--build", "build", "--target", target, "--parallel", str(os.cpu_count()))

    def fetch_and_build(self, target):
        origin = self.folder / "origin"
        for name in ("lib", "verify", "properties", "tools"):
            shutil.copytree(ROOT / name, origin / name)
        shutil.copy(ROOT / "CMakeLists.txt", origin)
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Copy", "--no-gpg-sign"]):
            self.call(*git, *step)
        # Unoptimised and without CUDA, since that builds several times as fast.
        self.build(target, f"-DHALFCHECK_URL={origin.as_uri()}", "-DHALFCHECK_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None")


class Consumers(ConsumerTest):
    def run_programs(self, at_least):
        programs = list(self.folder.glob("build/*_test"))
        self.assertGreaterEqual(len(programs), at_least)
        for program in programs:
            if (built := (program, program.stat().st_mtime_ns)) not in self.ran:
                self.call(program)
            self.ran.add(built)

    def test_the_package_serves_find_package_and_the_command_stands_alone(self):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "package")
        with tarfile.open(next(self.folder.glob("package/*.tar.gz"))) as archive:
            archive.extractall(self.folder / "moved")
        (prefix,) = (self.folder / "moved").iterdir()
        for file in prefix.glob("lib*/**/*.cmake"):
            self.assertNotIn(str(ROOT), file.read_text())

        nvcc = cached("CMAKE_CUDA_COMPILER")
        cuda = ["-DEXAMPLES_WITH_CUDA=ON", f"-DCMAKE_CUDA_COMPILER={nvcc}"] if nvcc else []
        cuda += [f"-DCMAKE_CUDA_ARCHITECTURES={cached('CMAKE_CUDA_ARCHITECTURES')}"] if nvcc else []
        self.build("all", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Release", *cuda)
        self.run_programs(3 if nvcc else 2)
        # Those of a release are built again only where they differ from today's.
        for released in ROOT.glob("tests/data/release_*/examples"):
            changed = filecmp.dircmp(released, ROOT / "docs/examples")
            for name in changed.diff_files + changed.left_only:
                shutil.copy(released / name, self.examples)
            self.build("all")
            self.run_programs(3 if nvcc else 2)
        shutil.copytree(ROOT / "docs/examples", self.examples, dirs_exist_ok=True)

        env = os.environ | {"PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
        script = "".join(block for page in GUIDES for block in blocks(page, "sh"))
        script += "halfcheck audit --filter 'f16_to_f32/*'\n"
        shown = self.call("bash", "-ec", script, cwd=self.examples, env=env)
        self.assertEqual(shown.count("PASS:"), len(re.findall("^halfcheck ", script, re.M)))

    def test_fetch_content_takes_it_from_a_git_url(self):
        self.fetch_and_build("halfcheck_lib")
        # A folder taken from the top project, rather than from ours, would show here.
        commands = json.loads((self.folder / "build/compile_commands.json").read_text())
        for target in ("halfcheck_lib", "halfcheck_verify"):
            self.assertTrue(any(f"/{target}.dir/" in command["command"] for command in commands), target)
        for command in commands:
            for folder in re.findall(r" -I(\S+)", command["command"]):
                self.assertIn("/_deps/halfcheck-", folder)
                self.assertTrue(Path(folder).is_dir(), folder)

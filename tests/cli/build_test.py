"""What `tools/dev` and CMake make of the compilers and the GPUs of a machine."""

import os
import subprocess

from command import ROOT, CommandTest


class Build(CommandTest):
    def nvcc(self, release):
        return self.script(
            "bin/nvcc", f'[ "$1" = --version ] && echo "release {release}, V{release}.1" || printf "sm_75\\nsm_90\\n"'
        )

    def assert_stops(self, cause, **variables):
        env = os.environ | {"HALFCHECK_BUILD_DIR": str(self.folder / "build"), "HALFCHECK_CMAKE_ARGS": ""} | variables
        done = subprocess.run([ROOT / "tools/dev", "build"], env=env, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertRegex(done.stderr.splitlines()[-1], f"^tools/dev: .*{cause}")
        self.assertNotIn("CMake", done.stderr)

    def test_a_compiler_that_cannot_be_used_is_refused_in_one_line(self):
        self.assert_stops("CUDA 12.6 or later, and .* is 12.4", CUDACXX=self.nvcc("12.4"))
        self.assert_stops("CUDACXX names absent, which is missing", CUDACXX="absent")
        self.assert_stops("CXX names .*other, but .* was made with", CXX=self.script("other", ""))

    def test_a_gpu_that_the_toolkit_has_dropped_is_left_out(self):
        # Only the choice is run: the stand-in can compile nothing.
        choice = (ROOT / "tools/cmake/cuda.cmake").read_text().partition("enable_language")[0]
        script = self.write(
            "choice.cmake", f'cmake_minimum_required(VERSION 3.22)\n{choice}message("${{CMAKE_CUDA_ARCHITECTURES}}")'
        )
        env = {"CUDACXX": self.nvcc("13.0"), "PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        for listed, built in [("7.0 7.5 9.0 7.5", "75-real;90-real"), ("6.1", "90-real")]:
            self.script("bin/nvidia-smi", f"printf '%s\\n' {listed}")
            done = subprocess.run(
                ["cmake", "-DHALFCHECK_CUDA=AUTO", "-P", script], env=env, capture_output=True, text=True, check=True
            )
            self.assertEqual(done.stderr.strip(), built)
            self.assertIn("is left out", done.stdout)

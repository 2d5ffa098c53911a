"""What `tools/dev` and CMake make of the packages, the compilers and the GPUs of a machine."""

import os
import re
import subprocess
import unittest

from command import ROOT, CommandTest


class Build(CommandTest):
    def nvcc(self, release):
        return self.script(
            "bin/nvcc", f'[ "$1" = --version ] && echo "release {release}, V{release}.1" || printf "sm_75\\nsm_90\\n"'
        )

    def assert_stops(self, cause, command="build", **variables):
        env = os.environ | {"HALFCHECK_BUILD_DIR": str(self.folder / "build"), "HALFCHECK_CMAKE_ARGS": ""} | variables
        done = subprocess.run([ROOT / "tools/dev", command], env=env, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertRegex(done.stderr.splitlines()[-1], f"^tools/dev: .*{cause}")
        self.assertNotIn("CMake", done.stderr)

    def test_a_compiler_that_cannot_be_used_is_refused_in_one_line(self):
        self.assert_stops("CUDA 12.6 or later, and .* is 12.4", CUDACXX=self.nvcc("12.4"))
        self.assert_stops("CUDACXX names absent, which is missing", CUDACXX="absent")
        self.assert_stops("CXX names .*other, but .* was made with", CXX=self.script("other", ""))

    def test_missing_packages_are_named_in_one_line(self):
        self.assert_stops(
            "needs Eigen, RapidCheck, toml.., Chart.js 3, CLI11. .*apt-get install "
            "libeigen3-dev librapidcheck-dev libtomlplusplus-dev libjs-chart.js libcli11-dev$",
            HALFCHECK_CMAKE_ARGS="-DHALFCHECK_TOML_INCLUDE= -DHALFCHECK_CHART_JS= "
            + " ".join(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("Eigen3", "rapidcheck", "CLI11")),
        )

    def test_a_chart_js_that_would_draw_nothing_is_refused(self):
        old = self.write("chart.js", "/*!\n * Chart.js v2.9.4\n */")
        self.assert_stops("Chart.js 3 or later, and .* is older", HALFCHECK_CMAKE_ARGS=f"-DHALFCHECK_CHART_JS={old}")

    @unittest.skipIf(os.path.exists("/dev/nvidiactl"), "this machine's GPU cannot be hidden")
    def test_only_an_audit_without_a_gpu_leaves_out_device_code(self):
        # This CMake caches the one option, and builds nothing.
        cache = self.write("build/CMakeCache.txt", "")
        keep = f'-DHALFCHECK_CUDA=*) echo "HALFCHECK_CUDA:STRING=${{word#*=}}" > {cache}'
        self.script("bin/cmake", f'[ "$1" != --build ] && for word; do case $word in {keep};; esac; done')
        for command, has_gpu, arguments, chosen in [
            ("audit", False, "", "HOST"),
            ("audit", False, "", "HOST"),
            ("build", False, "", "AUTO"),
            ("audit", False, "", "AUTO"),
            ("build", False, "-DHALFCHECK_CUDA=HOST", "HOST"),
            ("audit", True, "", "AUTO"),
        ]:
            self.script("bin/nvidia-smi", "true" if has_gpu else "false")
            path = f"{self.folder}/bin:{os.environ['PATH']}"
            self.assert_stops("the build failed", command, PATH=path, HALFCHECK_CMAKE_ARGS=arguments)
            self.assertEqual(cache.read_text(), f"HALFCHECK_CUDA:STRING={chosen}\n")

    def test_the_python_package_has_the_version_of_the_project(self):
        (version,) = re.findall('^version = "(.*)"', (ROOT / "tools/python/pyproject.toml").read_text(), re.M)
        self.assertIn(f"project(halfcheck VERSION {version} ", (ROOT / "CMakeLists.txt").read_text())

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

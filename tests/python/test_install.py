"""Builds the package from nothing, as a user would. That takes minutes and needs PyPI, so it must be asked for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
if not os.environ.get("HALFCHECK_TEST_INSTALL"):
    pytest.skip("set HALFCHECK_TEST_INSTALL=1 to build and install the package", allow_module_level=True)

USE = """
import importlib.metadata, halfcheck, numpy
assert importlib.metadata.requires("halfcheck") == ["numpy>=1.23"]
assert importlib.metadata.version("halfcheck") == halfcheck.__version__
report = halfcheck.sweep("f16_sqrt", numpy.sqrt)
halfcheck.assert_passes(report)
print(report.environment.cuda)
"""


def call(*command, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, env=inherited | environment).stdout


def install_and_use(requirement, venv, **environment):
    """Returns the version of CUDA in it."""
    call(sys.executable, "-m", "venv", venv)
    call(venv / "bin/pip", "install", requirement, **environment)
    assert "PASS" in call(venv / "bin/halfcheck", "audit", "--device=cpu", "--filter=f16_to_f32/*")
    (package,) = venv.glob("lib/*/site-packages/halfcheck")
    assert (package / "py.typed").exists() and (package / "_engine.pyi").exists()
    needed = call("ldd", venv / "bin/halfcheck", *package.glob("*.so"))
    assert not any(name in needed for name in ("libtorch", "libcudart", "libfmt", "libtoml"))
    return call(venv / "bin/python", "-c", USE).strip()


def test_from_a_wheel(tmp_path):
    call(ROOT / "tools/dev", "wheel", HALFCHECK_BUILD_DIR=str(tmp_path), HALFCHECK_CMAKE_ARGS="")
    (wheel,) = tmp_path.glob("wheels/*.whl")
    assert install_and_use(wheel, tmp_path / "venv") != "none" or not shutil.which("nvcc")


def test_from_a_git_url_without_cuda(tmp_path):
    url = f"git+{ROOT.as_uri()}#subdirectory=tools/python"
    assert install_and_use(url, tmp_path / "venv", CMAKE_ARGS="-DHALFCHECK_CUDA=OFF") == "none"

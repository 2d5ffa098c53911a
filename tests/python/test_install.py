"""Builds from nothing, as a user would. That takes minutes and needs PyPI, so it must be asked for."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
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


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "build")
    call(folder / "bin/python", "-m", "build", "--sdist", "--outdir", folder, ROOT / "tools/python")
    return next(folder.glob("*.tar.gz"))


def test_from_the_sdist_without_cuda(sdist, tmp_path):
    assert install_and_use(sdist, tmp_path / "venv", CMAKE_ARGS="-DHALFCHECK_CUDA=OFF") == "none"


def test_pip_names_a_missing_package_before_it_compiles(sdist):
    env = os.environ | {"CMAKE_ARGS": "-DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON"}
    command = [sdist.parent / "bin/pip", "install", sdist]
    done = subprocess.run(command, check=False, text=True, capture_output=True, env=env)
    assert (
        "halfcheck cannot be built: it needs Eigen. On Debian or Ubuntu: apt-get install libeigen3-dev" in done.stderr
    )
    assert done.returncode != 0 and "Building CXX object" not in done.stderr


@pytest.mark.skipif(not shutil.which("nvcc"), reason="it needs the CUDA Toolkit")
def test_from_a_release(tmp_path):
    folder = Path(os.environ.get("HALFCHECK_BUILD_DIR", ROOT / "build"))  # where its objects are kept
    call(ROOT / "tools/dev", "release", HALFCHECK_CMAKE_ARGS="")
    wheel = max(folder.glob("dist/*manylinux*.whl"), key=os.path.getmtime)
    assert ("-cp312-abi3-" in wheel.name) == (sys.version_info >= (3, 12))
    notices = {Path(name).stem for name in zipfile.ZipFile(wheel).namelist() if "/licenses/bundled/" in name}
    assert {"cuda", "libgomp1", "libjs-chart.js", "nanobind"} <= notices
    assert install_and_use(wheel, tmp_path) != "none"
    (packages,) = tmp_path.glob("lib/*/site-packages")
    module = next(packages.glob("halfcheck/*.so"))
    assert "halfcheck.libs/libgomp" in call("ldd", module)
    call(tmp_path / "bin/pip", "install", "--no-deps", "--target", tmp_path / "elsewhere", wheel)
    for binary in (tmp_path / "elsewhere/bin/halfcheck", module):
        code = binary.read_bytes()
        assert all(f"-arch sm_{number} ".encode() in code for number in (80, 89, 90, 100, 120))
    assert "libgomp" not in call("ldd", tmp_path / "elsewhere/bin/halfcheck")


def test_a_build_without_device_code_gives_the_same_verdicts(tmp_path):
    def verdicts(*command, **environment):
        call(*command, "audit", "--device=cpu", "--json", tmp_path / "report.json", **environment)
        results = json.loads((tmp_path / "report.json").read_text())["results"]
        return {result["id"]: (result["status"], result.get("digest")) for result in results}

    host = {"HALFCHECK_BUILD_DIR": str(tmp_path), "HALFCHECK_CMAKE_ARGS": "-DHALFCHECK_CUDA=HOST"}
    assert verdicts(ROOT / "tools/dev", **host) == verdicts(os.environ["HALFCHECK"])

"""The audit of PyTorch, and the page of its findings. Both are about one release, which a later one may mend."""

import subprocess
import sys
from pathlib import Path

import pytest

from halfcheck import load

torch = pytest.importorskip("torch")
pytest.importorskip("torchvision")
if not torch.cuda.is_available() or not torch.__version__.startswith("2.11."):
    pytest.skip("it needs PyTorch 2.11 and a GPU", allow_module_level=True)

DOCS = Path(__file__).parents[2] / "docs"


def test_the_reproducers_do_what_the_page_says():
    done = subprocess.run([sys.executable, "-m", "doctest", "-v", DOCS / "pytorch.md"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "2048.0\nok" in done.stdout


# Today's, and each release's that differs from it.
SCRIPTS = {path.read_text(): path for path in DOCS.parent.glob("tests/data/release_*/examples/audit_pytorch.py")}
SCRIPTS |= {path.read_text(): path for path in [DOCS / "examples/audit_pytorch.py"]}


@pytest.mark.parametrize("script", SCRIPTS.values())
def test_the_audit_finds_them_unaided(tmp_path, script):
    command = [sys.executable, script, "--reports", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    for finding in ("29 wide in 7", "got 2048 (0x6800), want 4096", "by way of float", "13 fail, 72 pass"):
        assert finding in done.stdout
    for dtype, outputs in (("float16", 4_859_965), ("float32", 4_865_085)):
        forward = load(tmp_path / f"roi_pool-torchvision-preset-{dtype}.json").results[:4]
        assert all(forward) and sum(result.cases for result in forward) == outputs

"""tools/accuracy_table.py, and the page that it writes."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def result(name, **changes):
    passed = {"status": "pass", "coverage": "exhaustive", "cases": 65536, "max_ulp": 0.5}
    return {"id": name, "contract": {"source": "cuda_fp16.h"}, **passed, **changes}


class AccuracyPage(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.page = Path(folder.name) / "page.md"

    def write_page(self, report):
        command = [sys.executable, ROOT / "tools/accuracy_table.py", "--report", report, "--output", self.page]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def write_page_of(self, *results):
        report = self.page.with_name("report.json")
        report.write_text(json.dumps({"environment": {"gpu": "G", "cuda": "C", "driver": "D"}, "results": results}))
        return self.write_page(report)

    def test_is_up_to_date_with_the_stored_report(self):
        report = ROOT / "docs/audits/h100.json"
        if not report.exists():
            self.skipTest("there is no stored report")
        self.assertEqual(self.write_page(report).stderr, "")
        self.assertTrue(self.page.read_text() == (ROOT / "docs/accuracy.md").read_text(), "run tools/accuracy_table.py")

    def test_functions_share_a_row_only_if_their_figures_are_the_same(self):
        inexact = {"max_ulp": 1.25, "misrounded": {"count": 1234}, "worst": {"inputs": ["0x3e23"]}, "status": "fail"}
        self.write_page_of(
            result("f16_tanh/cuda/htanh"),
            result("f16_tanh/cuda/h2tanh"),
            result("f16_tanh/cuda/h2tanh/high", **inexact),
            result("f16_tanh/cpu/eigen"),
            result("f16_fma/cuda/__hfma", coverage="sampled", cases=4096),
        )
        self.assertEqual(
            [line for line in self.page.read_text().splitlines() if line.startswith("| `")],
            [
                "| `f16_tanh` | `htanh h2tanh` | all 2^16 | 0.5 |  | 0 | pass |",
                "| `f16_tanh` | `h2tanh` | all 2^16 | 1.25 | 0x3e23 | 1,234 | **fail** |",
                "| `f16_fma` | `__hfma` | 4,096 sampled | 0.5 |  | 0 | pass |",
            ],
        )

    def test_a_report_made_without_a_gpu_is_refused_and_the_page_kept(self):
        self.page.write_text("old")
        done = self.write_page_of(result("f16_tanh/cuda/htanh", status="skipped"))
        self.assertEqual((done.returncode, self.page.read_text()), (2, "old"))
        self.assertIn("on a GPU", done.stderr)

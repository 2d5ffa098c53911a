#!/usr/bin/env python3
"""Writes docs/accuracy.md from a report of the default audit on a GPU."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SCALAR_ON_DEVICE = re.compile(r"(?P<operation>(b?f|[iu]|e\dm)\d+\w+)/cuda/(?P<subject>[^/]+)(/.*)?")

INTRODUCTION = """\
# Accuracy of CUDA's intrinsics

Measured by `halfcheck audit` on an {gpu}, with CUDA {cuda} and driver {driver}.
`tools/accuracy_table.py` writes this page from [the report](audits/h100.json).

A row holds the functions of one operation whose figures are the same. Packed forms count in both lanes. The error is
the distance from the unrounded value, so correct rounding reads at most 0.5 ULP, or 1 in a directed mode. The worst
input is known for functions of one 16-bit float, and wherever a result is not correctly rounded.
[The catalogue](catalogue.md) explains the names, the contracts and the known deviations.

"""


class Row(NamedTuple):
    operation: str
    inputs: str
    error: str
    worst: str
    misrounded: str
    verdict: str


HEADINGS = ["Operation", "Functions", "Inputs", "Largest error, ULP", "At", "Not correctly rounded", "Verdict"]
VERDICTS = {"waived": "known deviation", "fail": "**fail**", "error": "**error**"}


def row_of(operation: str, result: dict[str, Any]) -> Row:
    verdict = VERDICTS.get(result["status"], result["status"])
    if result["status"] in ("skipped", "error"):
        return Row(operation, "", "", "", "", verdict)
    cases = result["cases"]
    exhaustive = result["coverage"] == "exhaustive"
    inputs = f"all 2^{cases.bit_length() - 1}" if exhaustive else f"{cases:,} {result['coverage']}"
    error = "" if result["max_ulp"] is None else f"{result['max_ulp']:.6g}"
    worst = result.get("worst")
    at = ", ".join(worst["inputs"]) if worst else ""
    return Row(operation, inputs, error, at, f"{result.get('misrounded', {}).get('count', 0):,}", verdict)


def page(report: dict[str, Any]) -> str:
    subjects: dict[Row, dict[str, None]] = {}
    for result in report["results"]:
        named = SCALAR_ON_DEVICE.fullmatch(result["id"])
        if named and not result["contract"]["source"].startswith("halfcheck/"):
            subjects.setdefault(row_of(named["operation"], result), {})[named["subject"]] = None
    if all(row.verdict == "skipped" for row in subjects):
        raise ValueError("it has no result of an intrinsic on a GPU")
    lines = [HEADINGS, ["---"] * len(HEADINGS)]
    lines += [[f"`{row.operation}`", f"`{' '.join(names)}`", *row[1:]] for row, names in subjects.items()]
    return INTRODUCTION.format(**report["environment"]) + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, default=ROOT / "docs/audits/h100.json")
    parser.add_argument("--output", type=Path, default=ROOT / "docs/accuracy.md")
    arguments = parser.parse_args()
    try:
        text = page(json.loads(arguments.report.read_text(encoding="utf-8")))
        arguments.output.write_text(text, encoding="utf-8")
    except OSError as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    except (ValueError, KeyError, TypeError) as error:
        print(f"{parser.prog}: cannot use {str(arguments.report)!r} as a report: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

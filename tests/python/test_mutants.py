"""At the quick level, every faulty kernel must fail and every right one must pass.

To save time, ROI pool's check of scales is left out, and so are the checks that a right kernel names in `left_out`. A
right kernel from which no mutant departs refuses large tensors in the check of shapes. No mutant needs more than the
2^22 elements that `quick` reaches, as one with 32-bit offsets would.
"""

import dataclasses

import numpy as np
import pytest
from mutants import norm_faults, norm_right, pool_faults, pool_right
from mutants.sweeps import checks_of, recorded, reports_on, run

from halfcheck import assert_passes

RIGHT = {f"{each.operation}: {name}": each for table in (norm_right, pool_right) for name, each in table.RIGHT.items()}
MUTANTS = {
    f"{mutant.base.operation}: {kind.lower()}: {name}": dataclasses.replace(mutant, at=mutant.at or at)
    for table in (norm_faults, pool_faults)
    for kind, at in {"SHAPE": "values", "MEMORY": "views", "ARITHMETIC": "values"}.items()
    for name, mutant in getattr(table, kind).items()
}
BASES = {mutant.base for mutant in MUTANTS.values()}


def refusing_large(subject):
    def kernel(*arguments):
        if any(np.size(each) > 1 << 15 for each in arguments):
            raise ValueError("too large")
        return subject.kernel(*arguments)

    return subject.with_kernel(kernel)


@pytest.mark.parametrize(("name", "check"), [(name, check) for name in RIGHT for check in checks_of(RIGHT[name])])
def test_a_right_kernel_passes(name, check):
    subject = RIGHT[name]
    if subject in BASES:
        report = recorded(subject, check).report
        assert not any(result.shapes and result.shapes.refused for result in report.results)
    else:
        report = run(refusing_large(subject) if check.endswith("shapes") else subject, check)
    assert_passes(report)


@pytest.mark.parametrize("name", MUTANTS)
def test_a_faulty_kernel_fails(name):
    assert MUTANTS[name].base in RIGHT.values()
    report = next((report for report in reports_on(MUTANTS[name]) if report.status != "pass"), None)
    assert report is not None, "it passes every check"
    assert report.status == "fail", str(report)

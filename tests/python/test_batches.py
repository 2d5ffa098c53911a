"""Very long batches and misaligned ones."""

import numpy as np

from halfcheck import assert_passes, sweep


def test_a_capped_grid_fails_at_quick():
    def capped(a):
        result = np.zeros_like(a)
        result[: 1024 * 256] = -a[: 1024 * 256]
        return result

    report = sweep("f16_neg", capped, framework="numpy", level="quick")
    assert (report.status, report.cases) == ("fail", 65536)
    assert report.diagnosis == "wrong from element 262,144 of a batch of 4,194,341"


def shifting(a, b):
    return np.greater(a, np.roll(b, b.ctypes.data % 16 // 2))


def test_a_function_that_assumes_alignment_fails_unless_it_says_so():
    assert sweep("f16_gt", shifting, level="quick").diagnosis == (
        "wrong when `b` starts one element off alignment; views=False says that it requires aligned arrays"
    )
    aligned = sweep("f16_gt", shifting, level="quick", views=False)
    assert_passes(aligned)
    assert "misaligned starts were not tried" in aligned.result.notes[0]
    assert aligned.result.digest == sweep("f16_gt", np.greater, level="quick").result.digest

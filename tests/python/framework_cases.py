"""What must hold for every framework, on every device."""

import functools
from pathlib import Path

import numpy as np
import pytest

from halfcheck import assert_passes, judge, load, sweep


@functools.cache
def audited(check):
    report = load(Path(__file__).parents[2] / "docs/audits/h100.json")
    return next(result for result in report.results if result.id == check)


class FrameworkCases:
    """A subclass gives `name`, `device`, `module` with NumPy's function names, and `cast(array, type_name)`."""

    bfloat_subnormals = "keep"

    def sweep(self, operation, function, **options):
        return sweep(operation, function, **{"framework": self.name, "device": self.device} | options)

    def test_the_framework_is_found_and_the_digest_is_numpys(self):
        result = sweep("f16_isnan", self.module.isnan, device=self.device).result
        assert result.id == f"f16_isnan/{self.device}/{self.name}.isnan"
        assert (result.status, result.digest) == ("pass", sweep("f16_isnan", np.isnan).result.digest)

    def test_bfloats_come_and_go(self):
        assert_passes(self.sweep("bf16_neg", lambda a: -a, subnormals=self.bfloat_subnormals))
        assert self.sweep("bf16_neg", lambda a: a).status == "fail"

    def test_one_wrong_pair_is_found(self):
        def corrupted(a, b):
            return self.module.where((a == 1) & (b == 65504), a, a + b)

        level = "full" if self.device == "cuda" else "quick"
        report = self.sweep("f16_add", corrupted, level=level)
        assert report.mismatches == 1
        assert report.witnesses[0].inputs == ("0x3c00", "0x7bff")
        assert level == "quick" or report.cases == 2**32

    def test_a_wrong_tail_is_found(self):
        def vectorised(a, b):
            whole = len(a) // 8 * 8
            return a + b if whole == len(a) else self.module.concatenate([(a + b)[:whole], a[whole:]])

        report = self.sweep("f16_add", vectorised, level="full" if self.device == "cuda" else "quick")
        assert "its code for tails differs" in report.diagnosis

    def test_a_wrong_type_is_named(self):
        with pytest.raises(TypeError, match="has the type float32, and must have float16"):
            self.sweep("f16_neg", lambda a: self.cast(a, "float32"))

    def test_its_arrays_are_judged(self):
        kept = []
        self.sweep("bf16_neg", lambda a: kept.append(a) or -a)
        largest = max(kept, key=len)
        assert_passes(judge("bf16_neg", largest[::2], output=(-largest)[::2], subnormals=self.bfloat_subnormals))
        assert not judge("bf16_neg", largest, output=largest)


class GpuCases(FrameworkCases):
    device = "cuda"

    def test_a_result_on_the_host_is_named(self):
        with pytest.raises(ValueError, match="is on the device cpu, and must be on cuda:0"):
            self.sweep("f16_neg", lambda a: np.zeros(len(a), np.float16))

    def test_the_gpu_is_the_default_and_its_judge_agrees_with_the_command(self):
        result = sweep("f16_gt", self.module.greater).result
        assert (result.status, result.cases, result.id) == ("pass", 2**32, f"f16_gt/cuda/{self.name}.greater")
        assert result.digest == audited("f16_gt/cuda/__hgt").digest

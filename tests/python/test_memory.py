"""Kernels that are wrong for some forms of memory only, and what is kept of a failure."""

import os
import shlex
import subprocess

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from subjects import instance_norm, instance_norm_backward, roi_pool, roi_pool_backward

import halfcheck
from halfcheck import assert_passes, judge, sweep

SMALL = [(3, 5, 6, 8)]


def norm(function, **options):
    return sweep("instance_norm", function, framework="numpy", **{"shapes": SMALL} | options)


def read_as_contiguous(array):
    """What a kernel sees that takes only the address. It stays within a broadcast view's memory."""
    return array.copy() if 0 in array.strides else as_strided(array, strides=np.empty(array.shape, array.dtype).strides)


def test_every_form_reaches_a_right_kernel_and_is_reported():
    seen = set()

    def noting(x, *others):
        seen.add((x.ctypes.data % 64, tuple(stride // 2 for stride in x.strides)))
        return instance_norm(x, *others)

    report = norm(noting)
    assert_passes(report)
    assert seen == {(start, (240, 48, 8, 1)) for start in (2, 8)} | {
        (0, strides)
        for strides in [
            (240, 48, 8, 1),
            (240, 48, 1, 6),
            (240, 1, 40, 5),
            (672, 112, 16, 1),
            (480, 48, 8, 1),
            (480, 96, 16, 2),
            (0, 48, 8, 1),
        ]
    }
    assert "arguments misaligned, half-aligned, transposed, permuted, sliced, spaced, stepped, broadcast" in str(report)
    assert "not tried: tensors past 2^31 elements" in str(report)


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (lambda x, *rest: instance_norm(read_as_contiguous(x), *rest), "input is a transposed view"),
        (
            lambda x, g, b, e: instance_norm(x, g, read_as_contiguous(b), e),
            "bias is a view with a step of 2 along its last axis",
        ),
        (
            lambda x, *rest: instance_norm(np.roll(x, x.ctypes.data % 16 // 2), *rest),
            "input starts one element off alignment",
        ),
        (
            lambda x, *rest: instance_norm(x * (0 not in x.strides), *rest),
            "input is a view broadcast along its first axis",
        ),
    ],
)
def test_the_form_is_named_and_a_kernel_can_opt_out(kernel, cause):
    report = norm(kernel)
    assert report.diagnosis == f"fails when {cause}"
    assert "views=False" in report.result.notes[0]
    report = norm(kernel, views=False)
    assert_passes(report)
    assert "not tried: views, misaligned starts" in str(report)


def test_the_boxes_and_the_gradient_come_as_views_too():
    options = {"framework": "numpy", "shapes": [(2, 3, 9, 11, 4, 2, 3)]}
    report = sweep(
        "roi_pool", lambda x, rois, *rest: roi_pool(x, rois if rois.flags.c_contiguous else rois * 0, *rest), **options
    )
    assert report.diagnosis == "fails when rois is a transposed view"
    report = sweep(
        "roi_pool", roi_pool, backward=lambda dy, *rest: roi_pool_backward(read_as_contiguous(dy), *rest), **options
    )
    assert report.diagnosis == "fails when grad_output is a transposed view"


@pytest.mark.parametrize("kind", [AssertionError, RuntimeError])
def test_a_refused_view_is_listed(kind):
    def contiguous_only(x, *others):
        if not x.flags.c_contiguous:
            raise kind("no views")
        return instance_norm(x, *others)

    report = norm(contiguous_only)
    assert_passes(report)
    assert (
        report.result.shapes.refused[0] == f"(3, 5, 6, 8) where input is a transposed view: {kind.__name__}: no views"
    )


def test_an_argument_may_change_only_if_it_is_the_result():
    def in_place(x, *others):
        x[...] = instance_norm(x, *others)
        return x

    def spoiling(x, scale, *others):
        output = instance_norm(x, scale, *others)
        scale[0] = 0
        return output

    assert_passes(norm(in_place))
    assert "writes to its argument scale" in norm(spoiling).diagnosis


def test_a_write_to_a_view_is_seen():
    def spoiling_views(x, *others):
        output = instance_norm(x, *others)
        if not x.flags.c_contiguous and 0 not in x.strides:
            x[0, 0, 0, 0] += 1
        return output

    report = norm(spoiling_views)
    assert "writes to its argument input" in str(report) and "input is a transposed view" in str(report)


def test_a_stale_block_does_not_hold_the_right_answer():
    def skipping(x, *others):
        output = np.empty(x.shape, x.dtype)
        output.reshape(-1)[:-1] = instance_norm(x, *others).reshape(-1)[:-1]
        instance_norm(x, *others).copy()  # leaves the right answer in free memory
        return output

    assert "unwritten" in norm(skipping, shapes=[(2, 3, 4, 5)], views=False).diagnosis


def test_every_new_result_holds_a_fill():
    def negate(a):
        result = np.empty_like(a)
        contents.update(result.view(np.uint8).tolist())
        return np.negative(a, out=result)

    contents = set()
    assert_passes(sweep("f16_neg", negate))
    assert contents <= {0xA5, 0x5A}


def test_hard_values_reach_a_path_for_aligned_shapes():
    def one_pass_if_aligned(x, scale, bias, epsilon):
        if x.shape[1] % 64 or x.ndim != 4:
            return instance_norm(x, scale, bias, epsilon)
        wide = np.ascontiguousarray(x, np.float32)
        mean = wide.mean((2, 3), keepdims=True)
        variance = np.maximum((wide * wide).mean((2, 3), keepdims=True) - mean * mean, 0)
        return (
            (wide - mean) / np.sqrt(variance + np.float32(epsilon)) * scale[:, None, None] + bias[:, None, None]
        ).astype(x.dtype)

    report = norm(one_pass_if_aligned, shapes=None, level="quick", filter="*/shapes")
    assert not report and report.failing_case["input"].shape[1] % 64 == 0


def test_a_failure_shrinks_to_plain_values_and_fails_in_judge(tmp_path):
    def no_bias_at_64(x, scale, bias, epsilon):
        return instance_norm(x, scale, bias * (x.shape[1] != 64), epsilon)

    report = norm(no_bias_at_64, shapes=None, level="quick", sum_depth="any")
    case = report.failing_case
    assert (case["input"].shape, case["sum_depth"]) == ((1, 64, 1, 1), "any")
    assert [set(case[name].ravel()) for name in ("input", "scale", "bias", "output")] == [{0}, {1}, {1}, {0}]
    assert judge("instance_norm", **case).mismatches == 64
    report.save(tmp_path / "report.json")
    command = shlex.split(halfcheck.load(tmp_path / "report.json").save_failing_case(tmp_path / "a b"))
    judged = subprocess.run([os.environ["HALFCHECK"], *command[1:]], capture_output=True, text=True, check=False)
    assert judged.returncode == 1 and "64 of 64 wrong" in judged.stdout


@pytest.mark.parametrize("types", [{"dtype": "bfloat16"}, {"weights_dtype": "float32"}, {"output_dtype": "float32"}])
def test_a_failing_gradient_is_judged_in_its_own_types(types):
    def forward(x, *others):
        return instance_norm(x.astype(types.get("output_dtype", x.dtype)), *others)

    def no_grad_bias(*arguments):
        grad_input, grad_scale, grad_bias = instance_norm_backward(*arguments)
        return grad_input, grad_scale, np.zeros_like(grad_bias)

    verdict = judge("instance_norm", **norm(forward, backward=no_grad_bias, **types).failing_case)
    assert verdict.mismatches == 5 and "grad-bias" in verdict.witnesses[0].place


def test_a_failing_roi_pool_fails_in_judge_under_the_same_contract():
    report = sweep(
        "roi_pool",
        lambda *arguments: roi_pool(*arguments, overreach=1),
        framework="numpy",
        shapes=[(2, 3, 9, 11, 4, 2, 3)],
        corners="float32",
    )
    verdict = judge("roi_pool", **report.failing_case)
    assert verdict.status == "fail" and verdict.result.contract == report.result.contract


def test_a_pass_has_no_failing_case(tmp_path):
    report = norm(instance_norm)
    assert report.failing_case is None
    with pytest.raises(ValueError, match="no failing case"):
        report.save_failing_case(tmp_path)

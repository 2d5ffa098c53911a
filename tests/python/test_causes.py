"""A fault is named only if it gives the kernel's bits, and the contracts that real ROI pools have can be stated."""

from functools import partial

import numpy as np
import pytest
from subjects import instance_norm, roi_pool, roi_pool_backward

from halfcheck import assert_passes, judge, sweep


def quick(operation, function, **options):
    return sweep(operation, function, framework="numpy", name="mine", level="quick", **{"filter": "*/mine"} | options)


def mean_of(terms):
    return terms.mean(2, keepdims=True, dtype=terms.dtype)


def norm_with(statistics):
    def kernel(x, scale, bias, epsilon):
        planes = x.reshape(*x.shape[:2], -1).astype(np.float32)
        mean, variance = statistics(planes)
        y = (planes - mean) / np.sqrt(variance + np.float32(epsilon)) * scale[:, None] + bias[:, None]
        return y.reshape(x.shape).astype(x.dtype)

    return kernel


def squares_in_half(x):
    return mean_of(x), mean_of(((x - mean_of(x)) ** 2).astype(np.float16).astype(np.float32))


def padded(x):
    return mean_of(x), mean_of((x - mean_of(x)) ** 2) + -x.shape[2] % 128 * mean_of(x) ** 2 / x.shape[2]


def of_first_image(x):
    return mean_of(x[:1]), mean_of((x[:1] - mean_of(x[:1])) ** 2)


def of_all_images(x):
    mean = x.mean((0, 2), np.float64, keepdims=True)
    return mean, ((x - mean) ** 2).mean((0, 2), keepdims=True)


def in_a_plain_loop(x):
    def mean(terms):
        return terms.cumsum(2)[..., -1:] / np.float32(terms.shape[2])

    return mean(x), mean((x - mean(x)) ** 2)


@pytest.mark.parametrize(
    ("statistics", "cause"),
    [
        (squares_in_half, "squares rounded to half"),
        (padded, "padding counted in the variance"),
        (of_first_image, "the statistics of another image"),
        (of_all_images, "the statistics of the whole batch"),
    ],
)
def test_a_fault_of_the_statistics_is_named_alone(statistics, cause):
    diagnosis = quick("instance_norm", norm_with(statistics)).diagnosis
    assert diagnosis.startswith(f"consistent with {cause}")
    assert "or with" not in diagnosis and "sum_depth" not in diagnosis


def test_a_plain_loop_is_no_fault():
    report = quick("instance_norm", norm_with(in_a_plain_loop))
    assert "consistent with" not in str(report) and "sum_depth='any' admits every order" in report.diagnosis


def test_no_depth_is_advised_for_a_kernel_in_half():
    def in_half(x, scale, bias, epsilon):
        centred = x - x.mean((2, 3), keepdims=True)
        return (
            centred
            / np.sqrt((centred * centred).mean((2, 3), keepdims=True) + np.float16(epsilon))
            * scale[:, None, None]
            + bias[:, None, None]
        )

    x = np.random.default_rng(1).normal(1, size=(2, 8, 256, 256)).astype(np.float16)
    weights = {"scale": np.ones(8, np.float16), "bias": np.zeros(8, np.float16), "epsilon": 1e-5}
    diagnosis = judge("instance_norm", input=x, output=in_half(x, *weights.values()), **weights).diagnosis
    assert "half" in diagnosis and "sum_depth" not in diagnosis


def test_the_summary_counts_what_is_not_finite_and_what_is_misrounded():
    def spoiled(x, *others):
        output = instance_norm(x, *others)
        if x.shape == (3, 5, 1, 7):
            output[0, 0, 0, :3] = np.nan, np.inf, 100
        return output

    report = quick("instance_norm", spoiled)
    assert (report.mismatches, report.result.not_finite) == (3, 2)
    assert "and 2 wrongly NaN or infinite" in str(report)
    in_float = quick("instance_norm", norm_with(lambda x: (mean_of(x), mean_of((x - mean_of(x)) ** 2))))
    assert in_float.result.misrounded.count > 10 * report.result.misrounded.count


def with_corners(rounded):
    """Exact bin edges, from corners that `rounded` finds."""

    def kernel(x, rois, size, scale):
        boxes = rois.astype(np.float64)
        boxes[:, 1:] = rounded(rois[:, 1:], scale)
        return roi_pool(x, boxes, size, 1)

    return kernel


IN_FLOAT = with_corners(lambda boxes, scale: boxes.astype(np.float32) * np.float32(scale))


def test_corners_and_edges_each_have_their_own_precision():
    arrays = {"input": np.arange(4, dtype=np.float16).reshape(1, 1, 1, 4), "rois": np.float16([[0, 0, 0, 5, 0]])}
    arrays["output"] = IN_FLOAT(*arrays.values(), (1, 1), 0.3)[0]
    assert not judge("roi_pool", **arrays, spatial_scale=0.3)
    assert_passes(judge("roi_pool", **arrays, spatial_scale=0.3, corners="float32"))
    assert quick("roi_pool", IN_FLOAT).diagnosis.startswith("matches float32 corners")
    assert_passes(quick("roi_pool", IN_FLOAT, corners="float32", filter=["*/mine", "*/sizes"]))
    assert not quick("roi_pool", IN_FLOAT, geometry="float32", filter="*/sizes")


def test_corners_rounded_to_even_are_named():
    kernel = with_corners(lambda boxes, scale: np.rint(boxes.astype(np.float64) * scale))
    assert quick("roi_pool", kernel).diagnosis.startswith("matches corners whose ties are rounded to even")


def test_a_tied_zero_can_be_left_open_and_no_other():
    arrays = {
        "input": np.float16([[[[0.0, -0.0]], [[0.0, 0.0]]]]),
        "rois": np.float16([[0, 0, 0, 1, 0]]),
        "spatial_scale": 1,
    }
    either = np.float16([-0.0, 0.0]).reshape(1, 2, 1, 1)
    assert not judge("roi_pool", **arrays, output=either)
    assert_passes(
        judge("roi_pool", **arrays, output=either, argmax=np.int32([1, 1]).reshape(either.shape), tied_zeros="any")
    )
    assert judge("roi_pool", **arrays, output=-either, tied_zeros="any").mismatches == 1


@pytest.mark.parametrize("kept", [slice(None, -1), slice(None, None, 2), slice(None, 256)])
def test_dropped_gradients_are_not_called_sums_in_half(kept):
    def dropping(dy, x, rois, *others):
        return roi_pool_backward(dy[kept], x, rois[kept], *others)

    report = quick("roi_pool", roi_pool, backward=dropping, filter="*/backward")
    assert not report and report.diagnosis in (None, "consistent with gradients dropped")


def test_a_backward_pass_that_drops_everything_is_named():
    report = quick("roi_pool", roi_pool, backward=lambda dy, x, *others: np.zeros_like(x), filter="*/backward")
    assert report.diagnosis == "consistent with gradients dropped"


def test_a_departure_that_fits_one_case_by_chance_is_not_named():
    def by_columns(x, rois, size, scale):
        output, argmax = roi_pool(x.swapaxes(2, 3), rois[:, [0, 2, 1, 4, 3]], size[::-1], scale)
        cells = np.where(argmax < 0, -1, argmax % x.shape[2] * x.shape[3] + argmax // x.shape[2])
        return output.swapaxes(2, 3), cells.swapaxes(2, 3).astype(np.int32)

    report = quick("roi_pool", by_columns)
    assert not report and report.diagnosis is None


def test_another_epsilon_is_not_called_arithmetic_in_half():
    arrays = {
        "input": np.random.default_rng(0).normal(size=(2, 4, 8, 8)).astype(np.float16),
        "scale": np.ones(4, np.float16),
        "bias": np.full(4, 0.5, np.float16),
    }
    report = judge("instance_norm", **arrays, epsilon=1e-3, output=instance_norm(*arrays.values(), 1e-5))
    assert not report and "half" not in (report.diagnosis or "")


def test_a_shape_of_few_planes_meets_every_hard_value():
    for lost in (np.isnan, np.isinf):
        kernel = partial(lambda x, *rest, lost: instance_norm(np.where(lost(x), 0, x), *rest), lost=lost)
        assert not quick("instance_norm", kernel, shapes=[(1, 1, 8, 8)], filter="*")
        assert not quick("instance_norm", kernel, shapes=[(1, 3, 2, 4, 4)], filter="*/volume-given-shapes")


def test_laws_run_beside_the_sweep():
    right = quick("instance_norm", instance_norm, laws=True, filter="*/laws").result
    assert (right.id, right.status, right.cases) == ("instance_norm/cpu/mine/laws", "pass", 7)
    wider = quick(
        "instance_norm",
        lambda x, *rest: instance_norm(x.astype(np.float32), *rest),
        output_dtype="float32",
        laws=True,
        filter="*/laws",
    )
    assert_passes(wider)
    assert_passes(quick("roi_pool", roi_pool, backward=roi_pool_backward, laws=True, filter="*/laws"))
    broken = quick("roi_pool", partial(roi_pool, overreach=1), laws=True, filter="*/laws")
    assert "an argmax lies inside its ROI" in broken.diagnosis and "box" in str(broken)
    assert "commutative" in quick("f16_add", lambda a, b: a - b, laws=True, filter="*/laws").diagnosis
    with pytest.raises(ValueError, match="no law follows"):
        quick("f16_add", np.add, max_ulp=1, laws=True)
    with pytest.raises(ZeroDivisionError):
        quick("f16_add", lambda a, b: 1 // 0, laws=True, filter="*/laws")

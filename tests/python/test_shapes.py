"""Kernels that are wrong at some shapes only, and what is said of them."""

import re

import numpy as np
import pytest
from subjects import instance_norm, instance_norm_backward, roi_pool, roi_pool_backward

from halfcheck import assert_passes, sweep


def shapes_of(operation, function, **options):
    return sweep(
        operation, function, framework="numpy", level="quick", **{"filter": "*/shapes", "views": False} | options
    )


def zeros_when(condition):
    return lambda x, *others: np.zeros_like(x) if condition(*x.shape[:2], *x.shape[-2:]) else instance_norm(x, *others)


@pytest.mark.parametrize(
    ("condition", "cause", "smallest"),
    [
        (lambda n, c, h, w: c % 64 == 0, "channels is a multiple of 64", (1, 64, 1, 1)),
        (lambda n, c, h, w: c == 256, "channels is 256", (1, 256, 1, 1)),
        (lambda n, c, h, w: n > 5, "images is at least 6", (6, 1, 1, 1)),
        (lambda n, c, h, w: n * c > 65535, "images * channels is at least 65,536", None),
        (lambda n, c, h, w: h * w % 8 != 0, "height * width is no multiple of 8", (1, 1, 1, 1)),
        (
            lambda n, c, h, w: c % 32 == 0 and w % 2 == 1,
            "channels is a multiple of 32 and width is no multiple of 2",
            None,
        ),
        (lambda n, c, h, w: n * c * h * w > 1 << 21, "images * channels * height * width is at least", None),
    ],
)
def test_what_matters_is_named(condition, cause, smallest):
    result = shapes_of("instance_norm", zeros_when(condition)).result
    assert result.diagnosis.startswith(f"fails when {cause}")
    if smallest:
        assert f"shapes=[{smallest}] repeats it" in result.notes[0]
        assert not sweep("instance_norm", zeros_when(condition), shapes=[smallest])


@pytest.mark.parametrize(
    "condition",
    [
        lambda n, c, h, w: n > 1 and c % 8 == 0 and h * w > 32768,
        lambda n, c, h, w: c % 64 == 0 and h * w > 1024 and h * w % 8,
    ],
)
def test_large_planes_meet_real_batches_and_channels(condition):
    assert not shapes_of("instance_norm", zeros_when(condition))


def test_a_limit_on_the_outputs_is_not_taken_for_a_multiple():
    def capped(x, *others):
        output = instance_norm(x, *others)
        output.reshape(-1)[1 << 21 :] = 0
        return output

    diagnosis = shapes_of("instance_norm", capped).diagnosis
    assert "no condition on the shape fits" in diagnosis or "channels * height * width is at least" in diagnosis


def test_a_kernel_that_refuses_the_trial_call_still_has_its_argmax_judged():
    def aligned_only(x, *others, factor=1):
        assert x.shape[1] % 8 == 0 and len(others[0]) < 400
        output, argmax = roi_pool(x, *others)
        return output, argmax * factor

    assert_passes(sweep("roi_pool", aligned_only, shapes=[(1, 8, 20, 20, 3)]))
    assert not sweep("roi_pool", lambda *all: aligned_only(*all, factor=0), shapes=[(1, 8, 20, 20, 3)])
    assert_passes(shapes_of("roi_pool", aligned_only))


def test_no_condition_is_named_that_does_not_fit_every_shape():
    report = shapes_of("instance_norm", zeros_when(lambda n, c, h, w: c in (5, 96) or w == 13))
    said = re.fullmatch(r"fails at (\d+) of (\d+) shapes tried, and no condition on the shape fits", report.diagnosis)
    assert 0 < int(said[1]) < int(said[2])


def test_the_only_result_of_a_release_is_still_there_and_does_not_hide_a_failure():
    assert sweep("instance_norm", instance_norm, name="mine", level="quick").result.id == "instance_norm/cpu/mine"
    assert not sweep("instance_norm", zeros_when(lambda n, c, h, w: c == 64), level="quick").result


def test_gradients_are_checked_at_each_shape():
    def first_images_only(dy, x, *others):
        return instance_norm_backward(dy, x, *others)[0], *instance_norm_backward(dy[:8], x[:8], *others)[1:]

    report = shapes_of("instance_norm", instance_norm, backward=first_images_only, filter="*/backward-shapes")
    assert report.diagnosis.startswith("fails when images is at least 9")


def test_a_roi_pool_is_checked_with_many_channels_and_bins():
    def wrong_when(condition):
        def pool(x, rois, size, scale):
            if len(rois) > 300:
                raise NotImplementedError("too slow")
            output = roi_pool(x, rois, size, scale)[0]
            return output * 0 if condition(x, size) else output

        return shapes_of("roi_pool", pool).diagnosis

    assert wrong_when(lambda x, size: x.shape[1] % 4 == 0).startswith("fails when channels is a multiple of 4")
    assert wrong_when(lambda x, size: size == (14, 14)).startswith(
        "fails when pooled height is 14 and pooled width is 14"
    )


@pytest.mark.parametrize("kind", [ValueError, NotImplementedError, AssertionError])
def test_refused_shapes_are_listed(kind):
    def needs_aligned_channels(x, *others):
        if x.shape[1] % 8 != 0 and x.size > 1:
            raise kind("channels must be a multiple of 8\nand more")
        return instance_norm(x, *others)

    report = shapes_of("instance_norm", needs_aligned_channels)
    assert_passes(report)
    shapes = report.result.shapes
    assert shapes.ranges.startswith("images 1 to 64, channels 8 to 2,048")
    assert shapes.refused[0].endswith(f"): {kind.__name__}: channels must be a multiple of 8")
    assert f"it refuses {len(shapes.refused)} cases, first (" in str(report)
    refused = sweep("instance_norm", needs_aligned_channels, shapes=[(1, 3, 2, 2)]).result
    assert refused.status == "error" and "refuses every shape" in refused.reason


def test_another_exception_or_a_result_of_another_shape_is_no_refusal():
    with pytest.raises(IndexError):
        shapes_of("instance_norm", lambda x, *others: [instance_norm(x, *others)][x.shape[1] // 64])
    with pytest.raises(ValueError, match="has the shape"):
        shapes_of("instance_norm", lambda x, *others: instance_norm(x, *others)[:, :64])


def test_given_shapes_are_the_only_ones():
    seen = set()

    def noting(x, *others):
        seen.add(x.shape)
        return np.moveaxis(instance_norm(np.moveaxis(x, -1, 1), *others), 1, -1)

    shapes = [(2, 5, 6, 32), ((1, 2, 3, 4), (4,), (4,))]
    report = sweep("instance_norm", noting, name="mine", layout="channels-last", shapes=shapes)
    assert (report.status, report.result.id) == ("pass", "instance_norm/cpu/mine/channels-last-given-shapes")
    assert seen == {(2, 5, 6, 32), (1, 2, 3, 4)}
    report = sweep("roi_pool", roi_pool, backward=roi_pool_backward, shapes=[((2, 8, 20, 30), (3, 5))])
    assert_passes(report)
    assert [result.cases % size for result, size in zip(report.results, (3 * 8 * 49, 9600), strict=True)] == [0, 0]
    assert [result.shapes.judged for result in report.results] == [1, 1]


@pytest.mark.parametrize(
    ("shapes", "kind", "message"),
    [
        ([], TypeError, "a list of shapes"),
        ((8, 64, 7, 7), TypeError, "a list of shapes"),
        ([(8, 64)], ValueError, "must give images, channels, height, width"),
        ([(8, 0, 7, 7)], ValueError, "each extent of shapes takes a whole number from 1"),
        ([((8, 64, 7, 7), (32,))], ValueError, "gives scale an extent of 32, which must be 64"),
        ([(1 << 28,) * 4], ValueError, "past the limit"),
    ],
)
def test_a_bad_shape_is_named(shapes, kind, message):
    with pytest.raises(kind, match=message):
        sweep("instance_norm", instance_norm, shapes=shapes)


def test_sums_may_be_in_any_order():
    def one_by_one(x, scale, bias, epsilon):
        planes = x.reshape(*x.shape[:2], -1)

        def mean(terms):
            return np.cumsum(terms, axis=2)[:, :, -1:] / np.float32(terms.shape[2])

        centred = planes - mean(planes)
        return (centred / np.sqrt(mean(centred**2) + np.float32(epsilon)) * scale[:, None] + bias[:, None]).reshape(
            x.shape
        )

    options = {"dtype": "float32", "level": "quick"}
    depth = re.search(
        r"sum_depth=(\d+) would admit", sweep("instance_norm", one_by_one, **options).results[1].diagnosis
    )
    assert sweep("instance_norm", one_by_one, sum_depth=int(depth[1]), **options).results[1]
    report = sweep("instance_norm", one_by_one, sum_depth="any", **options)
    assert_passes(report)
    assert report.result.contract.rules == "float32, sums in any order"

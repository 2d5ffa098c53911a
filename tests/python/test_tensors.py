from functools import partial

import numpy as np
import pytest
from subjects import instance_norm, instance_norm_backward, roi_pool, roi_pool_backward

from halfcheck import assert_passes, sweep


def pool(function=roi_pool, **options):
    return sweep("roi_pool", function, name="mine", level="quick", **options)


def norm(function=instance_norm, **options):
    return sweep("instance_norm", function, name="mine", level="quick", **options)


def test_a_right_roi_pool_passes():
    report = pool(backward=roi_pool_backward, filter=["*/mine", "*/sizes", "*/backward"])
    assert [result.id for result in report.results] == [
        f"roi_pool/cpu/mine{end}" for end in ("", "/sizes", "/backward")
    ]
    assert_passes(report)
    with pytest.raises(ValueError, match="3 results"):
        _ = report.result


def test_a_roi_pool_gets_pairs_of_cells():
    def flushing(x, *others):
        return roi_pool(np.where(abs(x) < 2**-14, 0 * x, x), *others)[0]

    report = pool(filter="*/pairs")
    assert_passes(report)
    assert report.cases == 24 << 16
    assert pool(flushing, filter="*/stacked-pairs").status == "fail"


def test_each_scale_is_a_call_of_its_own():
    known, reused, calls = {}, np.empty((2, 2, 1, 2), np.float16), []

    def wrong_at_one_scale(x, rois, size, scale):
        calls.append(scale)
        if (key := (rois.tobytes(), scale)) not in known:
            known[key] = roi_pool(x, rois, size, scale)[0] + np.float16(scale == 1.5009765625)
        if len(rois) != len(reused):
            return known[key]
        reused[...] = known[key]
        return reused

    report = pool(wrong_at_one_scale, filter="*/scales")
    assert report.mismatches == reused.size
    assert 65536 < len(calls) < 2 * 65536


def test_an_output_that_is_unwritten_at_one_scale_is_found():
    def skipping(x, rois, size, scale):
        output = np.empty((len(rois), x.shape[1], *size), x.dtype)
        if scale != 1.5009765625:
            output[...] = roi_pool(x, rois, size, scale)[0]
        return output

    report = pool(skipping, filter="*/scales")
    assert (report.mismatches, report.diagnosis) == (8, "leaves 8 outputs unwritten")


def test_the_type_of_each_result_of_a_series_is_checked():
    def widening(x, rois, size, scale):
        return np.zeros((len(rois), x.shape[1], *size), np.int8 if scale == 2**-23 else np.float16)

    with pytest.raises(TypeError, match="has the type int8, and must have float16"):
        pool(widening, filter="*/scales")


def test_a_read_outside_the_roi_is_named_with_its_width():
    report = pool(lambda *arguments: roi_pool(*arguments, overreach=1)[0], filter="*/sizes")
    assert report.result.notes[0].startswith("reads outside a ROI that is 1 wide in 1 or 2 or 3")
    assert len(report.result.notes) == 1  # and none about heights


def test_an_argmax_is_judged_if_there_is_one():
    def wrong_argmax(*arguments):
        output, argmax = roi_pool(*arguments)
        return output, argmax * 0

    assert "argmax 0, want" in pool(wrong_argmax, filter="*/sizes").witnesses[0].place
    with pytest.raises(TypeError, match="argmax for roi_pool has the type float16, and must have int32"):
        pool(lambda *arguments: (roi_pool(*arguments)[0],) * 2)


def test_gradients_summed_in_half_stall():
    report = pool(backward=partial(roi_pool_backward, sums=np.float16), filter="*/backward")
    assert "summed in half" in report.diagnosis
    assert (report.witnesses[0].values.got, report.witnesses[0].values.want) == ("2048", "4096")


@pytest.mark.parametrize("types", [{}, {"weights_dtype": np.float32}, {"dtype": "float32"}])
def test_a_right_instance_norm_passes(types):
    report = norm(backward=instance_norm_backward, **types)
    assert [result.id for result in report.results] == [
        f"instance_norm/cpu/mine{end}"
        for end in ("", "/backward", "/shapes", "/volume-shapes", "/backward-shapes", "/backward-volume-shapes")
    ]
    assert_passes(report)
    assert report.results[0].envelope[0].ladder == "large magnitude"


def test_the_layout_decides_the_order_of_the_axes():
    def channels_last(input, *others):
        return np.moveaxis(instance_norm(np.moveaxis(input, -1, 1), *others), 1, -1)

    assert_passes(norm(channels_last, layout="channels-last"))


def test_a_sample_variance_fails():
    assert "n - 1" in norm(partial(instance_norm, ddof=1)).diagnosis


def test_a_clamp_that_only_an_outlier_reaches_fails():
    def clamping(input, scale, bias, epsilon):
        output = instance_norm(input, scale, bias, epsilon)
        return output.clip(-64, 64) if (scale == 1).all() and (bias == 0).all() else output

    assert norm(clamping, filter="*/mine").mismatches == 2


def test_cases_that_a_function_refuses_are_shown_as_left_out():
    def refusing(input, *others, kind=ValueError, size=1):
        if input[0, 0].size == size:
            raise kind("no")
        return instance_norm(input, *others)

    result = norm(refusing, filter="*/mine").result
    assert result.domain.name.endswith("without planes of one element")
    assert "left out" in result.notes[0]
    assert result.cases < norm(filter="*/mine").cases
    with pytest.raises(ValueError, match="no"):
        norm(partial(refusing, size=2))
    with pytest.raises(KeyError):
        norm(partial(refusing, kind=KeyError))


def test_a_missing_gradient_is_named():
    with pytest.raises(TypeError, match="must return grad_input and grad_scale and grad_bias"):
        norm(backward=lambda *arguments: instance_norm_backward(*arguments)[0], filter="*/backward")

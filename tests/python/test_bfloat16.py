"""bfloat16 tensors, and an output whose type is not the input's."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from subjects import instance_norm, instance_norm_backward, roi_pool, roi_pool_backward

from halfcheck import assert_passes, judge, sweep

X = np.random.default_rng(1).normal(size=(2, 3, 5, 7)).astype(bfloat16)
WEIGHTS = {"scale": np.full(3, 1.5, np.float32), "bias": np.full(3, 0.1, np.float32), "epsilon": 1e-5}
Y = instance_norm(X, *WEIGHTS.values())


def quick(operation, function, **options):
    return sweep(operation, function, framework="numpy", name="mine", level="quick", **options)


def in_float32(x, scale, bias, epsilon, held=np.float32, output=None):
    planes = np.ascontiguousarray(x, np.float32).reshape(*x.shape[:2], -1)
    centred = planes - planes.mean(2, keepdims=True)
    variance = (centred * centred).mean(2, keepdims=True).astype(held).astype(np.float32)
    y = (
        centred / np.sqrt(variance + np.float32(epsilon)) * scale.astype(np.float32)[:, None]
        + bias.astype(np.float32)[:, None]
    )
    return y.reshape(x.shape).astype(output or x.dtype)


def test_a_right_instance_norm_passes_and_says_what_it_left_out():
    report = quick("instance_norm", in_float32, dtype=bfloat16, backward=instance_norm_backward)
    assert_passes(report)
    assert report.results[0].coverage == "boundary" and "up to 2^56" in report.results[0].domain.name


def test_a_fault_is_named_in_bfloat16():
    report = quick("instance_norm", lambda *all: in_float32(*all, held=bfloat16), dtype="bfloat16", filter="*/mine")
    assert "variance held in bfloat16" in report.diagnosis


def test_a_way_through_half_fails():
    assert not quick(
        "instance_norm",
        lambda x, *rest: in_float32(x.astype(np.float16), *rest, output=bfloat16),
        dtype="bfloat16",
        filter="*/mine",
    )
    assert not quick(
        "roi_pool",
        lambda x, *rest: roi_pool(x.astype(np.float16), *rest)[0].astype(bfloat16),
        dtype="bfloat16",
        filter="*/mine",
    )


def test_a_right_roi_pool_passes_with_float_boxes():
    def pool(x, rois, *rest):
        assert rois.dtype == np.float32
        return roi_pool(x, rois, *rest)

    assert_passes(
        quick("roi_pool", pool, dtype="bfloat16", backward=roi_pool_backward, filter=["*/mine", "*/backward"])
    )


def test_an_output_is_held_to_its_own_type():
    options = {"output_dtype": "float32", "filter": "*/mine"}
    assert_passes(quick("instance_norm", lambda *all: in_float32(*all, output=np.float32), **options))
    assert not quick("instance_norm", lambda *all: in_float32(*all).astype(np.float32), **options)
    options = {"dtype": "float32", "output_dtype": "bfloat16", "shapes": [(2, 7, 9, 11, 4, 2, 3)]}
    assert_passes(quick("roi_pool", lambda *all: roi_pool(*all)[0].astype(bfloat16), **options))
    assert not quick(
        "roi_pool", lambda *all: (roi_pool(*all)[0].view(np.uint32) >> 16).astype(np.uint16).view(bfloat16), **options
    )


@pytest.mark.parametrize(
    "saved", [lambda a: a.view(np.uint16), lambda a: a.view(np.int16), lambda a: a.astype(np.float32)]
)
def test_each_way_to_save_bfloat16_gives_the_same_verdict(saved):
    clean = judge("instance_norm", input=X, output=Y, **WEIGHTS)
    assert_passes(clean)
    assert (
        judge("instance_norm", input=saved(X), output=saved(Y), dtype="bfloat16", **WEIGHTS).result.digest
        == clean.result.digest
    )


def test_a_type_is_not_guessed():
    with pytest.raises(ValueError, match="raw 16-bit patterns; say what they are, as with dtype='bfloat16'"):
        judge("instance_norm", input=X.view(np.uint16), output=Y, **WEIGHTS)
    with pytest.raises(ValueError, match="holds float32, and not the bfloat16 that dtype states"):
        judge("instance_norm", input=X.astype(np.float32) / 3, output=Y, dtype="bfloat16", **WEIGHTS)
    assert not judge(
        "instance_norm", input=X, output=Y.astype(np.float32), dtype="bfloat16", output_dtype="float32", **WEIGHTS
    )

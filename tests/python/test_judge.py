import ml_dtypes
import numpy as np
import pytest
from subjects import EVERY_HALF, instance_norm, instance_norm_backward, roi_pool

from halfcheck import assert_passes, judge

A = np.float16([[1, 2, 3], [4, 5, 6]])


def test_every_element_is_judged_and_a_wrong_one_is_placed():
    output = -EVERY_HALF
    assert judge("f16_neg", EVERY_HALF, output=output).cases == 65536
    output[65535] = 1
    report = judge("f16_neg", EVERY_HALF, output=output)
    assert (report.mismatches, report.witnesses[0].place, report.result.coverage) == (1, "element 65535", "given")


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda a: a.astype(">f2"),
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
    ],
)
def test_the_layout_in_memory_does_not_matter(form):
    assert_passes(judge("f16_mul", form(A), A, output=A * A))
    assert_passes(judge("f16_mul", A, A, output=form(A * A)))


def test_operands_are_broadcast_and_may_be_scalars_or_bfloats():
    assert judge("f16_div", A, np.float16(7), output=A / np.float16(7)).cases == 6
    assert judge("f16_sqrt", np.float16(4), output=np.float16(2)).cases == 1
    bfloats = A.astype(ml_dtypes.bfloat16)
    assert judge("bf16_div", bfloats, bfloats[1], output=bfloats / bfloats[1])
    assert not judge("bf16_div", bfloats, bfloats[1], output=bfloats / bfloats[1], rounding="down")


def test_an_element_that_cannot_be_judged_is_no_pass():
    report = judge("f16_to_i32", np.float16([1, np.nan]), output=np.int32([1, 77]))
    assert (report.status, report.passed, report.unjudged, bool(report.result)) == ("incomplete", False, 1, False)
    with pytest.raises(AssertionError, match="1 unjudged"):
        assert_passes(report)


@pytest.mark.parametrize(
    ("operands", "output", "kind", "message"),
    [
        ((A,), A, TypeError, r"judge\('f16_add', a, b, output=...\)"),
        ((A, A, A), None, TypeError, "the call must be"),
        ((A, A.astype("f4")), A, TypeError, "b has the type float32, and must have float16"),
        ((A, A), A.astype(ml_dtypes.bfloat16), TypeError, "output has the type bfloat16"),
        ((A, A), A.astype(object), TypeError, "output has the type object"),
        ((A, 1.0), A, TypeError, "b is of type float, and must be an array"),
        ((A, A), A.T, ValueError, r"output has the shape \(3, 2\)"),
        ((A, A), A[0], ValueError, r"output has the shape \(3,\)"),
        ((A, A.T), A, ValueError, r"\(2, 3\) and \(3, 2\)"),
        ((A[:0], A[:0]), A[:0], ValueError, "nothing to judge"),
    ],
)
def test_wrong_arrays_are_named(operands, output, kind, message):
    with pytest.raises(kind, match=message):
        judge("f16_add", *operands, output=output)


def test_a_roi_pool_is_judged():
    given = {"input": EVERY_HALF[0x3C00:0x3C40].reshape(1, 1, 8, 8), "rois": np.float16([[0, 1, 1, 5, 5]])}
    output, argmax = roi_pool(*given.values(), (2, 2), 1)
    assert_passes(judge("roi_pool", **given, spatial_scale=1, output=output, argmax=argmax))
    assert judge("roi_pool", **given, spatial_scale=0.5, output=output).status == "fail"
    with pytest.raises(ValueError, match="^spatial_scale is needed$"):
        judge("roi_pool", **given, output=output)
    with pytest.raises(ValueError, match="^output: its type is float32, and must be float16"):
        judge("roi_pool", **given, spatial_scale=1, output=output.astype("f4"))
    with pytest.raises(TypeError, match="as keywords"):
        judge("roi_pool", *given.values(), output=output)


def test_both_passes_of_an_instance_norm_are_judged():
    x, dy = np.random.default_rng(1).standard_normal((2, 2, 3, 5, 7)).astype("f2")
    given = {"input": x, "scale": A[0], "bias": A[1], "epsilon": 1e-5}
    gradients = dict(zip(("grad_input", "grad_scale", "grad_bias"), instance_norm_backward(dy, **given), strict=True))
    report = judge("instance_norm", **given, output=instance_norm(**given), grad_output=dy, **gradients)
    assert (report.status, report.cases) == ("pass", 2 * x.size + 6)
    assert not judge("instance_norm", **given, output=instance_norm(**given, ddof=1))
    with pytest.raises(TypeError, match="grad_input is None"):
        judge("instance_norm", **given, grad_output=dy, **gradients | {"grad_input": None})
    with pytest.raises(ValueError, match=r"^bias: its shape is \(2, 3\), and must be \(3,\)"):
        judge("instance_norm", **given | {"bias": A}, output=x)

"""Matrix products and attention: right kernels pass, and faulty ones fail with their cause."""

import functools

import numpy as np
import pytest
from formulas import RANDOM, half, in_float32
from products import attention, matmul

from halfcheck import assert_passes, judge, sweep

OF_SHAPES = "*/shapes"


def swept(kernel, fault="", check="*/mine", **options):
    own = {"causal": True} if "causal" in options else {}
    function = in_float32(functools.partial(kernel, fault=fault, **own))
    return sweep(kernel.__name__, function, framework="numpy", name="mine", level="quick", filter=check, **options)


@pytest.mark.parametrize(
    ("kernel", "variant", "options"),
    [
        (matmul, "", {"check": "*"}),
        (matmul, "", {"dtype": "bfloat16"}),
        (matmul, "", {"dtype": "float32"}),
        (attention, "", {"check": "*", "causal": True, "grouped": True}),
        (attention, "the sum of the stored weights", {}),
    ],
)
def test_a_right_kernel_passes(kernel, variant, options):
    assert_passes(swept(kernel, variant, **options))


@pytest.mark.parametrize(
    ("kernel", "fault", "options", "cause"),
    [
        (matmul, "an accumulator in half", {}, "matches an accumulator of the product that is held in float16"),
        (matmul, "a split sum in half", {}, "matches partial sums of the product that are stored in float16"),
        (matmul, "a long split sum in half", {}, "matches partial sums of the product that are stored in float16"),
        (matmul, "a dropped tail", {}, "matches dropping the terms of the product that fill no whole block"),
        (matmul, "operands in bfloat16", {}, "first fails with"),
        (matmul, "subnormals flushed", {}, "first fails with"),
        (matmul, "a last tile that overlaps", {}, "first fails with"),
        (matmul, "b read as its transpose", {"check": OF_SHAPES}, "fails"),
        (matmul, "at most 16,384 terms", {"check": OF_SHAPES}, "fails when depth is at least 16,385"),
        (matmul, "a last row that is left out", {"check": OF_SHAPES}, "fails"),
        (matmul, "at most 65,535 columns", {"check": OF_SHAPES}, "fails when columns is at least 65,536"),
        (matmul, "a short last group of tiles", {"check": OF_SHAPES}, "fails"),
        (attention, "at most 4,096 keys", {"check": OF_SHAPES}, "fails"),
        (
            attention,
            "a mask one early in late tiles",
            {"causal": True, "dtype": "bfloat16", "check": OF_SHAPES},
            "fails",
        ),
        (attention, "stored scores", {}, "matches rounding the scores to float16"),
        (attention, "padded keys", {}, "matches counting the keys that pad the last block"),
        (attention, "an output that is not rescaled", {}, "does not rescale its output"),
        (attention, "a sum that is not rescaled", {}, "does not rescale its sum"),
        (attention, "a mask one late", {"causal": True}, "off by one, and shows the next key"),
        (attention, "a mask one early", {"causal": True}, "off by one, and hides a query's own key"),
        (attention, "a mask from the last key", {"causal": True, "check": OF_SHAPES}, "fails"),
        (attention, "a finite mask", {"causal": True}, "first fails with"),
        (attention, "heads interleaved", {"grouped": True}, "first fails with"),
        (attention, "a fixed scale", {}, "first fails with"),
        (attention, "no shift", {}, "first fails with"),
        (attention, "scaled queries in half", {}, ""),
        (attention, "weights in 8 bits", {}, "first fails with"),
        (attention, "a last block that is left out", {}, "first fails with"),
    ],
)
def test_a_faulty_kernel_fails(kernel, fault, options, cause):
    report = swept(kernel, fault, **options)
    assert report.status == "fail" and cause in report.diagnosis


def test_a_failing_case_keeps_its_mask():
    case = swept(attention, "a mask one late", causal=True).failing_case
    assert "shows the next key" in judge("attention", **case).diagnosis


A, B, BIAS = (RANDOM.normal(size=shape).astype(np.float16) for shape in [(8, 200), (200, 24), 24])


def layer(a, b, bias):
    return np.maximum(a @ b + bias, 0)


def test_a_bias_may_begin_the_sum_but_not_follow_a_rounding():
    def from_the_bias(a, b, bias):
        sums = np.tile(bias, (len(a), 1))
        for k in range(len(b)):
            sums += a[:, k, None] * b[k]
        return np.maximum(sums, 0)

    a, b, bias = np.float32([[1, -1] * 4]), np.full((8, 1), 1000, np.float32), np.float32([0.3])
    assert_passes(judge(layer, a, b, bias, output=from_the_bias(a, b, bias)))
    options = {"like": (A, B, BIAS), "name": "mine", "filter": "*/mine"}
    assert_passes(sweep(layer, in_float32(layer), **options))
    report = sweep(layer, in_float32(lambda a, b, bias: np.maximum(half(a @ b) + bias, 0)), **options)
    assert "matches rounding `" in report.diagnosis and "a @ b" in report.diagnosis


def test_two_axes_of_a_reference_are_long_at_once():
    kernel = in_float32(lambda a, b: matmul(a, b, "a short last group of tiles"))
    assert sweep(np.matmul, kernel, like=(A, B), level="quick", filter=OF_SHAPES).status == "fail"


def test_axes_that_a_reference_ties_grow_together():
    def grouped(x, w):
        return np.einsum("ngi,gio->ngo", x.reshape(len(x), 2, len(w)), np.stack(np.split(w, 2, 1)))

    def dropping(x, w):
        return grouped(x, w * (np.arange(len(w)) < 64)[:, None])

    options = {"like": (A[:5, :12], B[:6, :10]), "level": "quick", "filter": OF_SHAPES}
    report = sweep(grouped, in_float32(grouped), **options)
    assert report.status == "pass" and not report.result.shapes.refused
    assert sweep(grouped, in_float32(dropping), **options).status == "fail"


@pytest.mark.parametrize("mask", [A[:3, :21] > 0, A[:3, :21]])
def test_a_mask_hides_a_whole_first_block(mask):
    def scores(q, k, mask):
        return np.where(mask, q @ k.T, -np.inf) if "bool" in str(mask.dtype) else q @ k.T + mask

    def reference(q, k, mask):
        s = scores(q, k, mask)
        return np.exp(s - s.max(-1, keepdims=True)) @ k

    def unguarded(q, k, mask):
        first = scores(q, k, mask)[:, :64].max(-1, keepdims=True)
        return reference(q, k, mask) + (first - first if len(k) > 64 else 0)

    options = {"like": (A[:3, :8], B[:21, :8], mask), "level": "quick"}
    assert_passes(sweep(reference, in_float32(reference), **options))
    assert sweep(reference, in_float32(unguarded), **options).status == "fail"


def test_nan_after_a_masked_block_is_named():
    q, k = RANDOM.normal(size=(2, 100, 8)).astype(np.float16)
    report = judge("attention", query=q, key=k, value=k, mask=np.arange(100) >= 70, output=q * np.nan)
    assert "subtracts a maximum of -inf" in report.diagnosis


def test_a_large_failure_is_not_searched_for_a_cause():
    q = np.zeros((2049, 1), np.float16)
    assert "judge a slice" in judge("attention", query=q, key=q, value=q, output=q + 1).diagnosis


def test_whole_numbers_are_exact_and_a_subnormal_factor_counts_as_normal():
    a = np.ones((1, 32768), np.float16)
    assert judge("matmul", a=a, b=a.T, output=np.float32([[32768 + 2**-8]])).mismatches == 1
    # A tensor core aligns to 2^-14 here, and so cuts the second product at 2^-39.
    a, b = np.float16([[2**-24, 2**-24]]), np.float16([[1], [2**-10 + 2**-20]])
    assert_passes(judge("matmul", a=a, b=b, output=np.float32([[2**-24 + 2**-34]])))


def test_factors_that_are_not_finite():
    a, b = np.float16([[np.inf, 1], [np.nan, 1], [np.inf, -np.inf]]), np.float16([[2, 0], [1, 1]])
    report = judge("matmul", a=a, b=b, output=np.ones((3, 2), np.float16))
    assert (report.mismatches, report.unjudged) == (2, 4)


def test_a_mask_is_of_truth_values_or_is_added():
    q, k, v = RANDOM.normal(size=(3, 1, 2, 9, 8)).astype(np.float16)
    given = {"query": q, "key": k, "value": v, "output": in_float32(attention)(q, k, v, "", True)}
    seen = np.tri(9, dtype=bool)
    for mask in (seen, np.where(seen, 3, -np.inf).astype(np.float16)):
        assert_passes(judge("attention", **given, mask=mask))
    assert not judge("attention", **given, mask=seen.T)


@pytest.mark.parametrize(
    ("operation", "given", "message"),
    [
        ("matmul", {"a": A, "b": A}, r"\(8, 200\) and \(8, 200\) make no matrix product"),
        ("attention", {"query": A, "key": B, "value": B}, "do not fit"),
        ("attention", {"query": BIAS, "key": B, "value": B}, "do not fit"),
        ("attention", {"query": A, "key": A, "value": A, "mask": A > 0}, "do not broadcast"),
    ],
)
def test_shapes_that_do_not_fit_are_named(operation, given, message):
    with pytest.raises(ValueError, match=message):
        judge(operation, **given, output=A)

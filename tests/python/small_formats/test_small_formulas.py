"""Formulas with fp8 among their arguments, steps and results."""

import numpy as np
import pytest
from small import TYPES, rounded_by, saturated, ties_away

from halfcheck import assert_passes, judge, sweep

E4M3 = TYPES["e4m3"]
RANDOM = np.random.default_rng(1)
X, W = RANDOM.normal(size=(4, 96)).astype(np.float16), RANDOM.normal(size=96).astype(np.float16)
A, B = RANDOM.normal(size=(8, 256)).astype(E4M3), RANDOM.normal(size=(256, 12)).astype(E4M3)


def norm(x, w):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w


def norm_and_quantize(x, w, cast=lambda y: y.astype(E4M3), between=lambda y: y):
    y = between(norm(x, w))
    scale = np.maximum(np.abs(y).max(-1, keepdims=True), 1e-4) / 448
    return cast(y / scale), scale


def in_float32(function, **options):
    return lambda *arrays: function(*(np.ascontiguousarray(each, np.float32) for each in arrays), **options)


def of_values(reference, kernel, like, **options):
    return sweep(reference, kernel, like=like, level="quick", name="mine", filter="*/mine", **options)


def test_a_fused_norm_and_quantize():
    def reference(x, w):
        return norm_and_quantize(x, w)

    assert_passes(sweep(reference, in_float32(norm_and_quantize), like=(X, W), level="quick"))
    truncating = in_float32(norm_and_quantize, cast=lambda y: rounded_by(np.floor, y, "e4m3").astype(E4M3))
    assert not of_values(reference, truncating, (X, W))
    rounding = in_float32(norm_and_quantize, between=lambda y: y.astype(np.float16).astype(np.float32))
    assert "matches rounding" in of_values(reference, rounding, (X, W)).diagnosis


@pytest.mark.parametrize("name", ["e4m3", "e5m2", "e4m3fnuz"])
def test_the_last_rounding_is_judged_exactly_under_either_rule(name):
    def plain(x):
        return (-x).astype(np.float32).astype(TYPES[name])

    def saturating(x):
        return saturated(-x, name)

    def negated(x):
        return -x

    assert_passes(of_values(negated, plain, (X,)))
    assert_passes(of_values(negated, saturating, (X,), overflow="saturate"))
    assert of_values(negated, saturating, (X,)).diagnosis == "its casts saturate; overflow='saturate' admits it"
    assert "do not saturate" in of_values(negated, plain, (X,), overflow="saturate").diagnosis
    assert not of_values(negated, lambda x: ties_away(-x, name).astype(TYPES[name]), (X,))


def test_a_cast_to_fp8_must_round():
    def reference(x):
        return np.clip(x, -448, 448).astype(E4M3).astype(np.float16)

    assert_passes(of_values(reference, reference, (X,)))
    assert not of_values(reference, lambda x: np.clip(x, -448, 448), (X,))
    with pytest.raises(ValueError, match="has no gradients"):
        judge(reference, X, grad_output=X, gradients=(X,))


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def with_short_accumulator(a, b, kept=13):
    """In the manner of Hopper, but for its exponents, which are not normalised."""
    terms, total = a.astype(np.float64)[:, None] * b.astype(np.float64).T, np.zeros((len(a), b.shape[1], 1))

    def cut(values):
        unit = np.ldexp(1.0, np.frexp(np.abs(values).max(-1, keepdims=True))[1] - 1 - kept)
        return np.trunc(values / unit) * unit

    for first in range(0, len(b), 32):
        total = cut(cut(np.concatenate([total, terms[..., first : first + 32]], -1)).sum(-1, keepdims=True))
    return total[..., 0].astype(np.float32)


def test_a_short_accumulator_fails_by_default_and_has_a_contract_of_its_own():
    options = {"like": (A, B), "shapes": [(A.shape, B.shape)], "level": "quick"}
    assert_passes(sweep(product, product, **options))
    assert (
        "accuracy='hopper-fp8' would admit it" in sweep(product, with_short_accumulator, **options).results[0].diagnosis
    )
    assert_passes(sweep(product, with_short_accumulator, accuracy="hopper-fp8", **options))
    for faulty in (lambda a, b: with_short_accumulator(a, b, 9), lambda a, b: product(a[:, :-1], b[:-1])):
        assert not sweep(product, faulty, accuracy="hopper-fp8", **options)


def test_scales_of_e8m0_and_elements_of_fp4_as_arguments():
    elements, scales = X.astype(TYPES["e2m1"]), np.abs(W).astype(np.float32).astype(TYPES["e8m0"])

    def dequantized(elements, scales):
        return elements.astype(np.float32) * scales.astype(np.float32)

    assert_passes(of_values(dequantized, dequantized, (elements, scales)))
    assert not of_values(
        dequantized, lambda q, s: dequantized(q, np.maximum(s.view("u1"), 1).view(s.dtype)), (elements, scales)
    )


def test_a_gpu_judges_as_the_host_does():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")

    def on_gpu(array):
        bits = torch.from_numpy(array.view(f"u{array.itemsize}")).cuda()
        return bits.view(getattr(torch, array.dtype.name))

    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    scales = np.arange(256, dtype=np.uint8).view(TYPES["e8m0"])
    with np.errstate(all="ignore"):
        calls = [
            (lambda x: -x, [halves], saturated(-halves, "e4m3"), {}),
            (lambda x: -x, [halves], saturated(-halves, "e5m2"), {"overflow": "saturate"}),
            (lambda s: s * 0.5, [scales], scales.astype(np.float32) / 2, {}),
            (lambda a, b: a @ b, [A, B], with_short_accumulator(A, B), {}),
            (lambda a, b: a @ b, [A, B], with_short_accumulator(A, B), {"accuracy": "hopper-fp8"}),
        ]
    for reference, arguments, output, options in calls:
        host = judge(reference, *arguments, output=output, **options).result
        device = judge(reference, *map(on_gpu, arguments), output=on_gpu(output), **options).result
        assert "/cuda/" in device.id
        assert (device.mismatches, device.unjudged, device.pinned) == (host.mismatches, host.unjudged, host.pinned)

"""Backward passes, written by hand in float32, under the gradients that halfcheck derives."""

import functools

import numpy as np
import pytest
import roi_align
from formulas import CASES, W, X, Y, half, in_float32, log_softmax, mean, rms_norm, softmax, total

from halfcheck import assert_passes, judge, sweep


def of_softmax(g, x, stored=lambda p: p, product=lambda terms: terms):
    p = stored(softmax(x))
    return p * (g - total(product(g * p)))


def of_rms_norm(g, x, w, epsilon=1e-5, down=lambda terms: terms.sum(0), along=mean):
    inverse = 1 / np.sqrt(mean(x * x) + epsilon)
    normalised = x * inverse
    return (g * w - normalised * along(g * w * normalised)) * inverse, down(g * normalised)


def of_normalised(g, x, epsilon, centre=mean):
    inverse = 1 / np.sqrt(x.var(-1, keepdims=True) + epsilon)
    normalised = (x - mean(x)) * inverse
    return (g - centre(g) - normalised * mean(g * normalised)) * inverse, normalised


def of_layer_norm(g, x, w, b, epsilon, **options):
    gradient, normalised = of_normalised(g * w, x, epsilon, **options)
    return gradient, (g * normalised).sum(0), g.sum(0)


def of_group_norm(g, x, groups, w, b, epsilon, images=None):
    in_groups = (len(x), groups, -1)
    gradient, normalised = of_normalised((g * w[:, None, None]).reshape(in_groups), x.reshape(in_groups), epsilon)
    return gradient.reshape(x.shape), (g * normalised.reshape(x.shape)).sum((0, 2, 3)), g[:images].sum((0, 2, 3))


def of_cross_entropy(g, x, target, stored=lambda p: p):
    return (stored(softmax(x)) - (np.arange(x.shape[1]) == target[:, None])) * g[:, None]


def of_swiglu(g, gate, up, stored=lambda s: s):
    s = stored(1 / (1 + np.exp(-gate)))
    return g * up * s * (1 + gate * (1 - s)), g * gate * s


def of_add_and_norm(g, g_added, x, residual, w, share=1):
    through, of_weight = of_rms_norm(g, x + residual, w)
    return through + share * g_added, through + share * g_added, of_weight


def but(function, **options):
    return functools.partial(function, **options)


# The right one comes first.
BACKWARD = {
    "softmax": [but(of_softmax, stored=half), lambda g, x: softmax(x) * (1 - softmax(x)) * g],
    "log_softmax": [
        lambda g, x: g - np.exp(half(log_softmax(x))) * total(g),
        lambda g, x: g - np.exp(log_softmax(x)) * total(g[:, 1:]),
    ],
    "rms_norm": [
        of_rms_norm,
        but(of_rms_norm, down=lambda terms: half(terms).sum(0)),
        but(of_rms_norm, along=lambda terms: half(mean(terms))),
    ],
    "layer_norm": [of_layer_norm, but(of_layer_norm, centre=lambda g: 0)],
    "group_norm": [of_group_norm, but(of_group_norm, images=1)],
    "cross_entropy": [of_cross_entropy, but(of_cross_entropy, stored=half)],
    "swiglu": [of_swiglu, but(of_swiglu, stored=half)],
    "roi_align": [roi_align.backward, but(roi_align.backward, fault="summed in half")],
    "add and norm": [of_add_and_norm, but(of_add_and_norm, share=0)],
    "running sum": [lambda g, x: np.cumsum(g[::-1], 0)[::-1], lambda g, x: np.cumsum(g, 0)],
    "leaky clamp": [
        lambda g, x: np.where((x < -10) | (x > 6), 0, np.where(x > 0, g, 0.1 * g)),
        lambda g, x: np.where(x > 0, g, 0.1 * g),
    ],
}


def swept(name, backward, checks="*/backward", **options):
    case = CASES[name]
    options = {"like": case.like, "framework": "numpy", "level": "quick", "filter": checks, **options}
    return sweep(case.operation, in_float32(case.right), backward=in_float32(backward), **options)


@pytest.mark.parametrize("name", BACKWARD)
def test_the_right_gradients_pass_and_the_faulty_ones_fail(name):
    right, *faulty = BACKWARD[name]
    report = swept(name, right)
    assert_passes(report)
    assert report.result.coverage == "every-pattern" and report.unjudged < report.cases / 4
    assert [swept(name, backward).status for backward in faulty] == ["fail"] * len(faulty)


def test_gradients_meet_the_shapes():
    report = swept("rms_norm", but(of_rms_norm, down=lambda terms: terms[:256].sum(0)), "*/backward-shapes")
    assert report.diagnosis.startswith("fails when rows is at least 257")
    assert "grad_weight" in report.witnesses[0].place
    assert judge("rms_norm", **report.failing_case).status == "fail"


def test_given_gradients_are_judged_with_or_without_the_output():
    dx, dw = in_float32(of_rms_norm)(Y, X, W)
    given = {"input": X, "weight": W, "epsilon": 1e-5, "grad_output": Y}
    whole = judge("rms_norm", **given, output=in_float32(rms_norm)(X, W), grad_input=dx, grad_weight=dw)
    assert whole and whole.cases == 2 * X.size + W.size
    assert judge("rms_norm", **given, grad_weight=dw + 1).mismatches == W.size
    assert judge("rms_norm", **given, output=X, grad_weight=dw).mismatches > W.size
    assert_passes(judge(rms_norm, X, W, grad_output=Y, gradients=(dx, dw)))
    assert judge(rms_norm, X, W, grad_output=Y, gradients=(None, dw + 1)).mismatches == W.size
    with pytest.raises(ValueError, match="grad_output and a gradient to judge are needed together"):
        judge("rms_norm", **given, output=X)
    with pytest.raises(ValueError, match=r"grad_w: its shape is \(6, 96\)"):
        judge(rms_norm, X, W, grad_output=Y, gradients=(dx, dx))
    with pytest.raises(TypeError, match="must be those of x, w"):
        judge(rms_norm, X, W, grad_output=Y, gradients=dx)


def test_either_slope_is_right_at_a_kink_and_nothing_else():
    x = np.float16([0, 0, 0, 0, 1])
    for relu in (lambda x: np.maximum(x, 0), lambda x: np.where(x > 0, x, 0)):
        assert judge(relu, x, grad_output=x * 0 + 2, gradients=np.float16([0, 1, 2, 3, 1])).mismatches == 2


def test_the_report_says_which_gradients_a_function_gave():
    options = {"like": (X, W), "shapes": [((4, 8), (8,))]}
    report = sweep(
        rms_norm, in_float32(rms_norm), backward=lambda *all: (in_float32(of_rms_norm)(*all)[0], None), **options
    )
    assert_passes(report)
    assert report.results[2].contract.rules.endswith("; grad_x")


def test_a_box_that_may_have_no_samples_need_not_pass_a_nan_on():
    x = np.full((1, 1, 12, 24), np.nan, np.float16)
    boxes = np.float32([[0, 21.1, 19.9, 21.1, 19.9], [0, 51, 5, 61, 15]])  # rounding may give the first a size
    options = {"input": x, "boxes": boxes, "spatial_scale": 0.3, "aligned": True}
    output = roi_align.forward(x, boxes, (2, 2), 0.3, -1, True).astype(x.dtype)
    assert not output[0].any() and np.isnan(output[1]).all()
    report = judge("roi_align", output=output, **options)
    assert (report.mismatches, report.unjudged) == (0, output[0].size)
    assert judge("roi_align", output=np.zeros_like(output), **options).mismatches == output[1].size

    g = np.full_like(output, np.nan)
    gradient = roi_align.backward(g, x, boxes, (2, 2), 0.3, -1, True).astype(x.dtype)
    assert judge("roi_align", grad_output=g, grad_input=gradient, **options).mismatches == 0
    assert judge("roi_align", grad_output=g, grad_input=np.zeros_like(x), **options).mismatches > 0


def test_roi_align_takes_torchvisions_keywords_and_leaves_doubt_unjudged():
    x = X.reshape(1, 2, 12, 24)
    boxes = np.float32([[0, 1.5, 2, 19.25, 9], [0, 2, 2, 8, 8]])
    output = roi_align.forward(x, boxes, (3, 3), 1, -1, False).astype(x.dtype)
    assert_passes(judge("roi_align", input=x, boxes=boxes, output=output))
    assert_passes(judge("roi_align", input=x, rois=boxes, output_size=3, spatial_scale=1, output=output))
    assert not judge("roi_align", input=x, boxes=boxes, aligned=True, output=output)
    assert judge("roi_align", input=x, boxes=boxes * 10, spatial_scale=0.1, output=output).unjudged == output[1].size
    boxes[0, 0] = -1
    assert judge("roi_align", input=x, boxes=boxes, output=output).unjudged == output[0].size
    with pytest.raises(ValueError, match=r"boxes: its shape is \(2, 4\), and must be \(2, 5\)"):
        judge("roi_align", input=x, boxes=boxes[:, 1:], output=output)

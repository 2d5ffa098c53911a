"""Kernels judged from a formula: the built-in ones, and references that are recorded."""

import numpy as np
import pytest
from formulas import CASES, B, W, X, Y, half, in_float32, layer_norm, mean, online_softmax, rms_norm, softmax
from ml_dtypes import bfloat16

from halfcheck import assert_passes, judge, sweep


def quick(case, function, **options):
    return sweep(
        case.operation, in_float32(function), like=case.like, framework="numpy", name="mine", level="quick", **options
    )


@pytest.mark.parametrize("name", CASES)
def test_a_right_kernel_passes(name):
    report = quick(CASES[name], CASES[name].right)
    assert_passes(report)
    assert report.result.coverage == "every-pattern"
    assert report.result.pinned > 0.6 * (report.result.cases + report.result.unjudged)


@pytest.mark.parametrize(("name", "fault"), [(name, fault) for name in CASES for fault in CASES[name].faulty])
def test_a_faulty_kernel_fails(name, fault):
    statuses = (quick(CASES[name], CASES[name].faulty[fault], filter=check).status for check in ("*/mine", "*/shapes"))
    assert "fail" in statuses


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.like is None])
def test_the_built_in_formulas_take_each_type(name, dtype):
    assert_passes(quick(CASES[name], CASES[name].right, dtype=dtype, filter="*/mine"))


def test_group_norm_may_be_folded_into_a_scale_and_a_shift():
    def folded(x, groups, w, b, epsilon):
        rows = x.reshape(len(x), groups, -1)
        centre, variance = (np.repeat(each, len(w) // groups, 1) for each in (rows.mean(-1), rows.var(-1)))
        scale = w / np.sqrt(variance + epsilon)
        return x * scale[..., None, None] + (b - centre * scale)[..., None, None]

    assert_passes(quick(CASES["group_norm"], folded, filter="*/mine"))


def reference(x, w):
    squares = x * x
    return x / np.sqrt(mean(squares) + 1e-5) * w


def test_the_step_that_explains_the_bits_is_named_with_its_line():
    kernel = in_float32(lambda x, w: rms_norm(x, w, squares=lambda x: half(x * x)))
    report = sweep(reference, kernel, like=(X, W), name="mine", filter="*/mine")
    assert report.result.id == "reference/cpu/mine"
    assert "x * x` (line " in report.diagnosis and " to float16; accuracy='stepwise' would admit it" in report.diagnosis
    assert ", or " not in report.diagnosis
    assert not judge(reference, *(report.failing_case[name] for name in "xw"), output=report.failing_case["output"])


def test_stepwise_admits_eager_code_and_no_more():
    def eager(x, w, epsilon=1e-5):
        return x / np.sqrt((x * x).mean(-1, keepdims=True, dtype=np.float32).astype(x.dtype) + epsilon) * w

    options = {"like": (X, W), "name": "mine", "filter": "*/mine"}
    assert not sweep(reference, eager, **options)
    assert_passes(sweep(reference, eager, accuracy="stepwise", **options))
    assert not sweep(reference, lambda x, w: eager(x, w, 1e-4), accuracy="stepwise", **options)


def test_a_cast_may_round_but_the_last_rounding_is_exact():
    def with_casts(x, w):
        return (rms_norm(x.astype(np.float32), 1).astype(x.dtype) * w).astype(x.dtype)[::-1]

    assert_passes(judge(with_casts, X, W, output=with_casts(X, W)))
    assert_passes(judge(with_casts, X, W, output=in_float32(rms_norm)(X, W)[::-1]))
    exact = X.astype(np.float64) / 3
    other_side = np.nextafter(
        exact.astype(np.float16), np.where(exact > exact.astype(np.float16), 9, -9).astype(np.float16)
    )
    assert judge(lambda x: (x / 3).astype(x.dtype)[::-1], X, output=other_side[::-1]).mismatches == X.size
    ties = np.float32([2049, 2051])
    assert judge(lambda x: x.astype(np.float16), ties, output=np.float16([2050, 2052])).mismatches == 1


def test_a_stated_depth_narrows_the_bound():
    x = np.float32([[1] + [2**-25] * 4095])
    assert_passes(judge(lambda x: x.sum(-1), x, output=np.float32([1])))
    assert (
        "sum_depth='any' would admit" in judge(lambda x: x.sum(-1), x, output=np.float32([1]), sum_depth=12).diagnosis
    )


def test_what_the_formula_cannot_tell_is_unjudged():
    flat = np.full((1, 4096), 30000, np.float16)
    flat[0, ::2] += 16
    report = judge("layer_norm", input=flat, weight=flat[0] * 0 + 1, bias=flat[0] * 0, epsilon=1e-5, output=flat * 0)
    assert not report and (report.mismatches, report.unjudged) == (0, 4096)
    huge = np.full((1, 8), 1e30, bfloat16)
    assert judge(lambda x: rms_norm(x, 1), huge, output=huge).unjudged == 8


def test_values_that_are_not_finite_follow_the_reference():
    x = np.float16([[-np.inf, 0], [np.nan, 0], [-np.inf, -np.inf]])
    assert_passes(judge(softmax, x, output=np.float16([[0, 1], [np.nan] * 2, [np.nan] * 2])))
    report = judge(softmax, x, output=np.float16([[np.nan] * 2, [0, 1], [0, 0]]))
    assert (report.mismatches, report.result.not_finite, report.unjudged) == (4, 2, 2)


def test_a_close_comparison_may_go_either_way():
    x, limit = np.float32([0.3, 0.3, 0.4]), 0.3 * 3
    assert judge(lambda x: np.where(x * 3 > limit, 1.0, x - x), x, output=np.float32([0, 1, 0])).mismatches == 1


@pytest.mark.parametrize("shapes", [None, [((8, 512), (512,))]])
def test_a_nan_that_is_left_out_of_a_sum_is_found(shapes):
    kernel = in_float32(lambda x, w: rms_norm(x, w, squares=lambda x: np.where(np.isnan(x), 0, x * x)))
    options = {"like": (X, W), "shapes": shapes, "name": "mine", "filter": ["*/given"] if shapes else ["*/mine"]}
    assert "a lone NaN" in sweep(reference, kernel, **options).witnesses[0].place
    assert_passes(sweep(reference, kernel, finite=True, **options))


def test_a_fault_that_needs_many_rows_and_long_ones_is_found():
    def stale(x, w):
        return rms_norm(x, w) * np.where((np.arange(len(x)) >= 264) & (len(w) > 4096), 2, 1)[:, None]

    assert sweep(reference, in_float32(stale), like=(X, W), level="quick", filter="*/shapes").status == "fail"


def test_only_the_given_shapes_are_tried_and_equal_axes_may_part():
    seen = set()

    def noting(x, w):
        seen.add((x.shape, w.shape))
        return in_float32(rms_norm)(x, w)

    assert_passes(sweep(reference, noting, like=(np.tile(W, (96, 1)), W), shapes=[((8, 512), (512,))]))
    assert seen == {((96, 96), (96,)), ((8, 512), (512,))}


@pytest.mark.parametrize("shapes", [[(64, 64)], [(1, 2), (64, 64)], [(64, 64), (3, 3), (1, 2)]])
def test_a_tiny_given_shape_hides_no_pattern(shapes):
    def doubling(x, faulty=None):
        if x.shape == (3, 3):
            raise ValueError("odd")
        return np.where(x.view(np.uint16) == faulty, x, x + x)

    def values(kernel):
        return sweep(lambda x: 2 * x, kernel, like=(X,), shapes=shapes, filter="*/given").result

    right = values(doubling)
    assert (right.status, right.coverage) == ("pass", "every-pattern")
    assert values(lambda x: doubling(x, 0x5A5B)).status == "fail"


def test_the_examples_are_a_case_and_a_square_one_is_not_squared_again():
    largest = set()

    def wrong_on_the_example(x):
        largest.add(x.size)
        return in_float32(softmax)(x) * np.float16(not np.array_equal(x, square))

    square = np.tile(W, (96, 1))
    assert (
        sweep(softmax, wrong_on_the_example, like=(square,), level="quick").diagnosis
        == "first fails with the examples themselves"
    )
    assert max(largest) < 1 << 25


def test_a_row_that_is_all_masked_is_judged():
    def masked(x, keep):
        return softmax(np.where(keep, x, -1e30))

    assert_passes(judge(masked, X, X > 9, output=np.full_like(X, 1 / 96)))
    assert judge(masked, X, X > 9, output=np.full_like(X, np.nan)).mismatches == X.size


def test_a_failing_shape_is_named_by_the_arguments():
    kernel = in_float32(lambda x, w: rms_norm(x, w) * (x.shape[1] % 128 != 0))
    report = sweep(reference, kernel, like=(X, W), level="quick", filter="*/shapes")
    assert report.diagnosis.startswith("fails when x.shape[1] is a multiple of 128")
    assert "shapes=[((1, 128), (128,))] repeats it" in report.result.notes[0]


def test_a_kernel_of_one_width_is_checked_at_that_width():
    def fixed(x):
        return layer_norm(x, W, B)

    report = sweep(fixed, lambda x: in_float32(layer_norm)(x, W, B), like=(X,), level="quick")
    assert_passes(report)
    assert report.results[1].shapes.ranges == f"x.shape[0] 1 to 65,537, x.shape[1] {X.shape[1]}"
    assert not sweep(fixed, lambda x: in_float32(layer_norm)(x, W, B, 1e-4), like=(X,), level="quick", filter="*lambda")


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: x.T[::-2, 1:] + y.reshape(96, 6)[:48, :5],
        lambda x, y: np.stack([x, y], 1).sum((0, 2)) / 7,
        lambda x, y: x.reshape(2, 3, 96).var(1, ddof=1) + np.amin(y[:2], 0, keepdims=True),
        lambda x, y: np.roll(x, 5, 1)[[3, 1]] * np.tile(y[0, :48], 2) - np.flip(y, 0)[1, 2],
        lambda x, y: np.where((x > y) & ~(x >= 1) | (y <= -1), np.floor(3 * x), np.ceil(y)) + np.rint(x),
        lambda x, y: np.log1p(np.abs(x)) ** 1.5 + np.exp2(y) * np.sin(x) + np.cos(y) + np.log2(y * y + 1) + 2**x,
        lambda x, y: np.cumsum(x.ravel()[:40] ** 2) + np.broadcast_to(y[0, :1], (40,)).std() * 0,
        lambda x, y: np.pad(x, ((1, 0), (2, 3)), constant_values=4)[:6, :96] * np.pad(y, 1, "reflect")[2:, 2:],
    ],
)
def test_a_recording_is_what_numpy_computes(function):
    output = function(X.astype(np.float64), Y.astype(np.float64)).astype(np.float32)
    assert judge(function, X, Y, output=output).mismatches == 0
    assert judge(function, X, Y, output=output + np.float32(0.01)).mismatches > 0.95 * output.size


def changes_a_view(x):
    part = x[:, :4]
    part *= 2
    return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: np.sort(x), r"sort, in `.*np.sort\(x\).*` \(line \d+\)"),
        (lambda x: np.sort(x), "sort"),
        (lambda x: x if x.max() > 0 else -x, "a branch on an array's values"),
        (lambda x: np.asarray(x), "conversion"),
        (lambda x: x[x > 0], "indexing by a mask"),
        (lambda x: x.sum(-1, where=x > 0), "sum with these arguments"),
        (changes_a_view, "a change in place"),
        (lambda x: x + 1 if isinstance(x, np.ndarray) else x, "a test of an array's class"),
        (lambda x: x * ((x > 0) + (x > 1)), "arithmetic on truth values"),
        (lambda x: np.linalg.norm(x, 2), "a norm of the order 2"),
    ],
)
def test_a_step_that_cannot_be_bounded_is_named(function, message):
    with pytest.raises(NotImplementedError, match=message):
        judge(function, X, output=X)


def test_wrong_usage_is_named():
    right = in_float32(rms_norm)
    with pytest.raises(ValueError, match=r"its shape is \(96,\), and the formula gives \(6, 96\)"):
        judge(reference, X, W, output=W)
    with pytest.raises(ValueError, match=r"the shapes \(6, 96\) and \(5,\) do not broadcast"):
        judge(reference, X, W[:5], output=X)
    with pytest.raises(ValueError, match="has the shape"):
        sweep(reference, lambda x, w: right(x, w)[:1], like=(X, W))
    with pytest.raises(ValueError, match="ends in a cast to float16, and the result is bfloat16"):
        judge(lambda x: (2 * x).astype(x.dtype), X, output=(2 * X).astype(bfloat16))
    with pytest.raises(TypeError, match="like="):
        sweep(reference, right)
    with pytest.raises(TypeError, match="the kernel returns float64"):
        sweep(reference, lambda x, w: right(x, w).astype(float), like=(X, W))
    with pytest.raises(TypeError, match="numpy cannot derive a backward pass"):
        sweep(reference, right, like=(X, W), backward=True)
    with pytest.raises(TypeError, match="a shape for x and w"):
        sweep(reference, right, like=(X, W), shapes=[(8, 96)])
    with pytest.raises(ValueError, match="cannot reshape"):  # a refusal of the examples
        sweep(reference, lambda x, w: x.reshape(7, -1), like=(X, W))


def test_a_tie_after_exact_arithmetic_is_seen():
    x = np.float16([0.125, 0.625, 1, 2])
    assert_passes(judge(lambda x: np.round(x * 4) / 4, x, output=np.float16([0, 0.5, 1, 2])))
    assert judge(lambda x: np.round(x * 4) / 4, x, output=np.float16([0.25, 0.75, 1, 2])).mismatches == 2
    assert judge(lambda x: np.floor(x / 2 + 0.5), x, output=np.float16([0, 0, 0, 1])).mismatches == 1
    # A product with the rounded reciprocal of 3 may fall below 1.
    assert judge(lambda x: np.floor(x / 3) + 1, np.float16([3]), output=np.float16([1])).mismatches == 0


def test_long_rows_alone_show_a_wrong_divisor_and_hint_at_a_lost_variance():
    def long_rows(variance):
        kernel = in_float32(lambda x: layer_norm(x, 1, 0, variance=variance))
        return sweep(lambda x: layer_norm(x, 1, 0), kernel, like=(X,), shapes=[(4, 4096)], filter="*/given").result

    right = long_rows(lambda x: x.var(-1, keepdims=True))
    assert right.status == "pass" and not right.notes
    assert long_rows(lambda x: x.var(-1, keepdims=True, ddof=1)).status == "fail"
    one_pass = long_rows(lambda x: np.maximum(mean(x * x) - mean(x) ** 2, 0))
    assert one_pass.status == "fail" or "state sum_depth=64" in one_pass.notes[0]


def test_a_masked_first_block_of_a_long_row_is_met():
    def unguarded_if_long(x):
        return online_softmax(x, guards=x.shape[-1] < 4096)

    assert not sweep("softmax", in_float32(unguarded_if_long), framework="numpy", level="quick", filter="*/shapes")


def test_a_gradient_that_is_summed_over_many_rows_is_sharp():
    def backward(g, x, w):
        parts = [part.sum(0) for part in np.array_split(g * x, 16)]
        return g * w, sum(map(half, parts) if len(x) > 50000 else parts)

    options = {"like": (X, W), "level": "quick", "filter": "*/backward-shapes", "backward": in_float32(backward)}
    assert not sweep(lambda x, w: x * w, lambda x, w: x * w, **options)


def test_inputs_can_be_kept_finite():
    options = {"like": (X, Y), "name": "mine", "filter": "*/mine"}
    kernel = in_float32(lambda x, y: x * (1 + 0 * x) + y)
    assert "finite=True leaves those out" in sweep(lambda x, y: x + y, kernel, **options).diagnosis
    report = sweep(lambda x, y: x + y, kernel, finite=True, **options)
    assert report and report.result.coverage == "boundary" and "finite inputs" in report.result.contract.rules

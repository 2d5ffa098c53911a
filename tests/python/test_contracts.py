"""Absolute bounds and ranges."""

import math
import re

import numpy as np
import pytest
from subjects import EVERY_HALF, corrupted_at

from halfcheck import assert_passes, judge, sweep


def silu(a):
    x = a.astype("f4")
    return (x / (1 + np.exp(-x))).astype("f2")


def gelu(a):
    x = a.astype("f4")
    return (x / 2 * (1 + np.vectorize(math.erf, otypes="f")(x / np.float32(2**0.5)))).astype("f2")


@pytest.mark.parametrize(("operation", "function"), [("f16_silu", silu), ("f16_gelu", gelu)])
def test_a_textbook_activation_passes_under_the_contract_that_its_failure_names(operation, function):
    advice = sweep(operation, function, max_ulp=0.501).result.notes[-1].removeprefix("it would pass with ")
    contract = eval(f"dict({advice})")
    assert contract["finite"] and "range" not in contract and contract.get("max_abs", 0) < 2e-7
    result = sweep(operation, function, **contract).result
    assert (result.status, result.cases, result.coverage) == ("pass", 63488, "boundary")
    if "max_abs" in contract:
        assert not sweep(operation, function, **contract | {"max_abs": contract["max_abs"] * 0.8})


def test_an_overflow_on_the_way_gets_a_range_and_a_wrong_function_gets_nothing():
    report = sweep("f16_abs", lambda a: np.abs(a) * 4 / 4, finite=True)
    assert report.result.notes[-1] == "it would pass with range=(-16376, 16376)"
    assert not any(
        re.search("max_abs|range", note) for note in sweep("f16_tanh", lambda a: np.clip(a, -1, 1)).result.notes
    )


def test_no_range_hides_a_lone_fault_and_no_huge_bound_stands_for_a_small_one():
    notes = sweep("f16_neg", lambda a: np.where(a == 3, a, -a)).result.notes
    assert not any("range" in note for note in notes)
    assert "max_abs=" in sweep("f16_sigmoid", lambda a: 1 / (1 + np.exp(-a))).result.notes[-1]


@pytest.mark.parametrize(
    ("got", "contract", "passes"),
    [
        (1 + 2**-9, {"max_abs": 1.5 * 2**-10}, True),
        (1 + 2**-9, {"max_abs": 1.49 * 2**-10}, False),
        (1 + 2**-9, {"max_abs": 2**-10, "max_ulp": 1}, True),
        (-1, {"max_abs": 2}, True),
        (-1, {"max_ulp": 1e9}, False),
        (np.inf, {"max_abs": 1e300}, False),
        (np.nan, {"max_abs": 1e300}, False),
    ],
)
def test_an_absolute_bound_adds_to_the_error_allowed(got, contract, passes):
    assert judge("f16_abs", np.float16(1), output=np.float16(got), **contract).passed == passes


@pytest.mark.parametrize("ends", [(0, 0), (-1, 1), (0.1, 0.2), (-np.inf, -3), (-np.inf, np.inf), (-2e-7, -1e-9)])
def test_the_function_sees_just_the_operands_in_the_range(ends):
    seen = set()
    report = sweep("f16_neg", lambda a: seen.update(a.view("u2").tolist()) or np.negative(a), range=ends)
    values = EVERY_HALF.astype("f8")
    assert seen == set(np.flatnonzero((values >= ends[0]) & (values <= ends[1])).tolist())
    assert (report.status, report.cases) == ("pass", len(seen))


def test_each_end_of_a_range_of_pairs_is_visited():
    ends = {"range": (-(2**-14), 2**-15), "level": "quick"}
    assert sweep("f16_add", np.add, **ends).cases == (1025 + 513) ** 2
    assert sweep("f16_add", corrupted_at(np.add, 0x8400, 0x0200), **ends).mismatches == 1
    assert_passes(sweep("f16_add", corrupted_at(np.add, 0x8401, 0x0200), **ends))


@pytest.mark.parametrize("operation", ["f64_to_f16", "i64_to_f16", "u32_to_f16"])
def test_a_wide_type_is_sampled_within_the_range(operation):
    def cast(a):
        assert ((a >= 1000) & (a <= 1e9)).all()
        return a.astype(np.float64).astype(np.float16)

    report = sweep(operation, cast, range=(1000, 1e9), level="quick")
    assert (report.status, report.result.coverage) == ("pass", "sampled") and report.cases > 500_000


def test_numpy_has_two_of_the_remainders_and_another_is_named():
    assert_passes(sweep("f16_fmod", np.fmod, level="quick"))
    assert_passes(sweep("f16_floor_mod", np.mod, level="quick"))
    assert "fmod" in sweep("f16_floor_mod", np.fmod, level="quick").diagnosis
    assert_passes(sweep("f16_pow", np.power, level="quick", max_ulp=0.501, range=(-np.inf, np.inf)))


def test_judge_leaves_out_the_other_elements_and_says_so():
    a = np.float16([1, np.inf, 2])
    report = judge("f16_neg", a, output=np.float16([-1, 7, -2]), finite=True)
    assert (report.status, report.cases) == ("pass", 2) and "leaves out 1" in report.result.notes[0]
    with pytest.raises(ValueError, match="no element has operands from 5 to 6"):
        judge("f16_neg", a, output=a, range=(5, 6))


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"range": (2, 1)}, ValueError, "lower end to its upper; see range"),
        ({"range": (1.0001, 1.0002)}, ValueError, "no operand of f16_neg"),
        ({"range": (1, 2, 3)}, ValueError, "two numbers"),
        ({"range": (np.nan, 1)}, ValueError, "two numbers"),
        ({"range": 3}, TypeError, "two numbers"),
        ({"finite": 1}, TypeError, "True or False"),
        ({"max_abs": -1}, ValueError, "cannot be negative; see max_abs"),
    ],
)
def test_a_bad_contract_is_named(options, kind, message):
    with pytest.raises(kind, match=message):
        sweep("f16_neg", np.negative, **options)

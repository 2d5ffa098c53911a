"""Conversions to and from fp8, fp6 and fp4."""

from pathlib import Path

import numpy as np
import pytest
from small import TYPES, WIDE, rounded_by, saturated, ties_away

from halfcheck import assert_passes, judge, sweep

HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16)
E4M3 = TYPES["e4m3"]


def quick(operation, function, **options):
    return sweep(operation, function, framework="numpy", level="quick", **options)


@pytest.mark.parametrize("name", TYPES)
def test_ml_dtypes_has_the_oracles_results(name):
    for wide, dtype in WIDE.items():
        assert_passes(quick(f"{name}_to_{wide}", lambda a, dtype=dtype: a.astype(np.float32).astype(dtype), laws=True))
        # ml_dtypes takes the subnormal floats above 2^-127 all to 2^-126.
        limits = {"range": (2.0**-126, np.inf)} if name == "e8m0" else {}
        if wide != "f64":
            assert_passes(quick(f"{wide}_to_{name}", lambda a: a.astype(np.float32).astype(TYPES[name]), **limits))


def test_the_faults_of_older_ml_dtypes_are_found():
    twice = quick("f64_to_e4m3", lambda a: a.astype(np.float32).astype(E4M3))
    assert twice.diagnosis == "rounds twice, by way of float"
    least = np.float32(2**-126)
    report = quick("f32_to_e8m0", lambda a: np.where((least / 2 < a) & (a < least), least, a).astype(TYPES["e8m0"]))
    assert (report.diagnosis, report.witnesses[0].inputs) == ("no known fault fits", ("0x00400001",))


@pytest.mark.parametrize("name", ["e4m3", "e4m3fnuz", "e2m1"])
def test_the_laws_hold(name):
    report = quick(f"f32_to_{name}", lambda a: a.astype(TYPES[name]), laws=True)
    assert report and len(report.results) > 1


@pytest.mark.parametrize(("name", "changed", "first"), [("e4m3", 14720, "464.25"), ("e5m2", 258, "61440")])
@pytest.mark.parametrize("framework", ["pytorch", "jax", "triton", "inductor"])
def test_each_recorded_table_is_explained(name, changed, first, framework):
    recorded = np.load(Path(__file__).parents[2] / "data/h200/fp8.npz")
    table = recorded[f"float16_{np.dtype(TYPES[name]).name}_{framework}"]
    report = judge(f"f16_to_{name}", HALVES, output=table)
    saturating = judge(f"f16_to_{name}", HALVES, output=table, overflow="saturate")
    if framework in ("pytorch", "jax"):
        assert report and (saturating.mismatches, saturating.diagnosis) == (changed, "does not saturate")
    else:
        assert saturating and (report.mismatches, report.diagnosis) == (changed, "saturates")
        assert report.witnesses[0].values.inputs[0] == first


def early(a):
    return np.where(np.abs(a) >= 256, np.copysign(448, a), a).astype(E4M3)


FAULTS = {
    "saturates": ("f32_to_e4m3", lambda a: saturated(a, "e4m3")),
    "saturates an overflow, but not an infinity": (
        "f16_to_e5m2",
        lambda a: np.where(np.isinf(a), a.astype(TYPES["e5m2"]), saturated(a, "e5m2")),
    ),
    "saturates early: from 256 up it gives 448": ("f32_to_e4m3", early),
    "saturates early, at 240": ("bf16_to_e4m3", lambda a: np.clip(a.astype(np.float32), -240, 240).astype(E4M3)),
    "has the bias of the other variant, e4m3fnuz": ("f16_to_e4m3", lambda a: a.astype(TYPES["e4m3fnuz"]).view("u1")),
    "has the bias of the other variant, e4m3": ("e4m3fnuz_to_f32", lambda a: a.view(E4M3).astype(np.float32)),
    "has the fields of another format, e3m2": ("f16_to_e2m3", lambda a: a.astype(TYPES["e3m2"]).view("u1")),
    "rounds ties away from zero": ("f32_to_e2m1", lambda a: saturated(ties_away(a, "e2m1"), "e2m1")),
    "truncates toward zero": ("f16_to_e3m2", lambda a: saturated(rounded_by(np.floor, a, "e3m2"), "e3m2")),
    "flushes subnormals to zero": (
        "f32_to_e4m3",
        lambda a: np.where(np.abs(a.astype(E4M3).astype(np.float32)) < 2**-6, a * 0, a).astype(E4M3),
    ),
    "rounds twice, by way of half": ("f32_to_e4m3", lambda a: a.astype(np.float16).astype(E4M3)),
    "rounds twice, by way of bfloat16": ("f32_to_e5m2", lambda a: a.astype(WIDE["bf16"]).astype(TYPES["e5m2"])),
    "sets bits above the 4 of the format, going by the first witnesses": (
        "f16_to_e2m1",
        lambda a: a.astype(TYPES["e2m1"]).view("u1") | 0x10,
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause):
    assert quick(*FAULTS[cause]).diagnosis == cause


def test_saturation_is_a_contract_for_any_floating_result():
    assert "it would pass with overflow='saturate'" in quick(*FAULTS["saturates"]).result.notes
    assert_passes(quick(*FAULTS["saturates"], overflow="saturate"))
    assert_passes(quick("f32_to_f16", lambda a: np.clip(a, -65504, 65504).astype(np.float16), overflow="saturate"))
    assert quick("f16_add", np.add, overflow="saturate").diagnosis == "does not saturate"
    with pytest.raises(ValueError, match="overflow is for floating results"):
        quick("f16_gt", np.greater, overflow="saturate")


def test_what_a_format_lacks_is_open_unless_the_contract_says():
    def narrow(a):
        return np.where(np.isnan(a), 0, a).astype(TYPES["e2m1"])

    report = quick("f16_to_e2m1", narrow)
    assert report and (report.result.cases, report.result.coverage) == (2**16, "exhaustive")
    assert quick("f16_to_e2m1", narrow, out_of_range="saturate").mismatches == 2046
    assert_passes(quick("f16_to_e8m0", lambda a: a.astype(np.float32).astype(TYPES["e8m0"])))
    total = quick("f16_to_e8m0", lambda a: a.astype(np.float32).astype(TYPES["e8m0"]), out_of_range="saturate")
    assert total.mismatches == 0x7C00 + 1  # each negative number and both zeros; -inf gives NaN either way
    with pytest.raises(ValueError, match="every result is left open"):
        judge("f16_to_e2m1", np.float16([np.nan]), output=np.uint8([3]))


def test_a_few_overflows_are_not_taken_for_truncation():
    given = np.float16([1, 500, 1000, -600])
    assert judge("f16_to_e4m3", given, output=saturated(given, "e4m3")).diagnosis == "saturates"


def test_pytorchs_types_come_and_go():
    torch = pytest.importorskip("torch")
    for name in ("e4m3", "e5m2fnuz"):
        dtype = getattr(torch, np.dtype(TYPES[name]).name)
        narrowing = sweep(f"bf16_to_{name}", lambda a, dtype=dtype: a.to(dtype), framework="torch", range=(-400, 400))
        assert_passes(narrowing)
        assert_passes(sweep(f"{name}_to_f32", torch.Tensor.float))
    # It has no fp4 of one value to a byte, so the bits come as they are.
    values = torch.from_numpy(np.arange(16, dtype="u1").view(TYPES["e2m1"]).astype(np.float32))
    assert_passes(sweep("e2m1_to_f32", lambda a: values.to(a.device)[a.long()], framework="torch"))


def test_jaxs_types_come_and_go():
    jnp = pytest.importorskip("jax.numpy")
    for name in ("e4m3", "e2m1"):
        assert_passes(sweep(f"f16_to_{name}", lambda a, name=name: a.astype(TYPES[name]), framework="jax"))
        assert_passes(sweep(f"{name}_to_f32", lambda a: a.astype(jnp.float32), framework="jax"))

import functools
import json
import os
import subprocess

import ml_dtypes
import numpy as np
import pytest
from subjects import EVERY_HALF, corrupted_at

import halfcheck
from halfcheck import sweep


def test_a_unary_function_is_given_every_pattern():
    seen = set()

    def recording(a):
        seen.update(a.view(np.uint16).tolist())
        return np.sqrt(a)

    report = sweep("f16_sqrt", recording)
    assert len(seen) == 65536
    assert (report.status, report.cases, report.result.coverage) == ("pass", 65536, "exhaustive")
    assert report.result.id == "f16_sqrt/cpu/numpy.recording"
    assert report.environment.compiler.endswith(f"; subject: numpy {np.__version__}")


@pytest.mark.parametrize("bits", [0x0000, 0x0001, 0x3C00, 0x7BFF, 0xFBFF])
def test_one_wrong_bit_is_found(bits):
    report = sweep("f16_neg", corrupted_at(np.negative, bits))
    assert (report.status, report.mismatches) == ("fail", 1)
    assert report.witnesses[0].inputs == (f"{bits:#06x}",)


def test_the_digest_is_that_of_the_command(tmp_path):
    path = tmp_path / "report.json"
    command = [os.environ["HALFCHECK"], "audit", "--device=cpu", "--filter=f16_gt/cpu/eigen", f"--json={path}"]
    subprocess.run(command, check=True)
    theirs = json.loads(path.read_text())["results"][0]
    ours = sweep("f16_gt", np.greater, level="quick").result
    assert (ours.cases, ours.digest, ours.coverage) == (theirs["cases"], theirs["digest"], "sampled")


@pytest.mark.parametrize(
    ("operation", "function"),
    [
        ("f16_add", np.add),
        ("bf16_mul", np.multiply),
        ("f16_isnan", np.isnan),
        ("f16_to_f64", lambda a: a.astype(np.float64)),
        ("i8_to_f16", lambda a: a.astype(np.float16)),
        ("f32_to_bf16", lambda a: a.astype(ml_dtypes.bfloat16)),
        ("f16_add", lambda a, b: np.add(a, b, out=a)),
        ("f16_neg", lambda a: np.negative(a).astype(">f2")),
        ("f16_neg", lambda a: np.repeat(-a, 2)[::2]),
        ("f16_neg", lambda a: np.frombuffer((-a).tobytes(), a.dtype)),
    ],
)
def test_right_functions_pass(operation, function):
    halfcheck.assert_passes(sweep(operation, function, level="quick"))


def test_three_operands_come_in_order():
    def fused(a, b, c):
        return (a.astype(np.float64) * b + c).astype(np.float16)

    assert sweep("f16_fma", fused, level="quick", max_ulp=0.501)
    assert not sweep("f16_fma", lambda a, b, c: fused(a, c, b), level="quick", max_ulp=0.501)


def test_a_fault_is_diagnosed():
    report = sweep("f64_to_f16", lambda a: a.astype(np.float32).astype(np.float16), level="quick")
    assert report.diagnosis == "rounds twice, by way of float"


def test_the_contract_that_a_note_offers_is_python_and_passes():
    def flushing(a):
        return np.where(np.abs(a) < 2.0**-14, a * 0, a).astype(np.float32)

    assert "it would pass with subnormals='flush'" in sweep("f16_to_f32", flushing).result.notes
    assert sweep("f16_to_f32", flushing, subnormals="flush")


def tanh(a):
    return np.tanh(a.astype("f8")).astype("f2")


@pytest.mark.parametrize(
    ("operation", "body", "tail"),
    [
        ("f16_tanh", tanh, lambda a: a),
        ("f16_sqrt", np.sqrt, lambda a: np.sqrt(np.abs(a))),
        ("f16_isinf", np.isinf, lambda a: False),
        ("f16_mul", np.multiply, lambda a, b: np.where(a == 0, a * b, a)),
        ("f32_to_f16", lambda a: a.astype("f2"), lambda a: a.astype("f2") * (np.abs(a) >= 2.0**-14)),
    ],
)
def test_a_tail_that_is_right_near_zero_alone_is_found(operation, body, tail):
    def vectorised(*operands):
        result, whole = body(*operands), len(operands[0]) // 8 * 8
        result[whole:] = tail(*(operand[whole:] for operand in operands))
        return result

    assert sweep(operation, body, framework="numpy", level="quick")
    assert "its code for tails differs" in sweep(operation, vectorised, framework="numpy", level="quick").diagnosis


def test_operands_that_are_kept_stay_as_they_were():
    kept = []
    assert sweep("f16_neg", lambda a: kept.append(a) or np.negative(a))
    assert np.array_equal(np.unique(np.concatenate(kept).view(np.uint16)), EVERY_HALF.view(np.uint16))


def test_a_waiver_accepts_just_its_failure(tmp_path):
    failed = sweep("f16_neg", corrupted_at(np.negative, 5), name="mine").result
    path = tmp_path / "waivers.toml"
    path.write_text(f'[[waiver]]\nid = "{failed.id}"\ncount = 1\ndigest = "{failed.digest}"\nreason = "known"\n')
    waived = sweep("f16_neg", corrupted_at(np.negative, 5), name="mine", waivers=path)
    assert (waived.status, waived.passed, waived.result.reason) == ("waived", True, "known")
    assert sweep("f16_neg", corrupted_at(np.negative, 6), name="mine", waivers=path).status == "fail"
    for is_corrupted in (lambda length: length >= 64, lambda length: length < 64):

        def worse(a, is_corrupted=is_corrupted):
            result = corrupted_at(np.negative, 5)(a)
            result[(a.view("u2") - 6 < 0x100) & is_corrupted(len(a))] = 7
            return result

        assert sweep("f16_neg", worse, name="mine", waivers=path).status == "fail"


class Negation:
    def __call__(self, a):
        return np.negative(a)


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (functools.partial(np.negative, where=True), "numpy.negative"),
        (Negation(), "numpy.Negation"),
        (Negation().__call__, "numpy.__call__"),
        (np.ndarray.__neg__, "numpy.__neg__"),
    ],
)
def test_the_framework_and_the_name_come_from_the_function(function, name):
    assert sweep("f16_neg", function).result.id == f"f16_neg/cpu/{name}"


def test_a_function_that_names_no_framework_needs_to_be_told():
    with pytest.raises(TypeError, match="framework='numpy' or framework='torch'"):
        sweep("f16_neg", lambda a: -a)
    assert sweep("f16_neg", lambda a: -a, framework="numpy")


def test_operations_are_listed():
    assert {"f16_tanh", "bf16_add", "roi_pool", "instance_norm"} <= set(halfcheck.operations())

"""What real kernels gave on an H200, under the built-in formulas and under plain references."""

import json
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

from halfcheck import judge

DATA = Path(__file__).parents[2] / "data/h200"
VERDICTS = json.loads((DATA / "verdicts.json").read_text())


def softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def log_softmax(x):
    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def rms_norm(x, w):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w


def layer_norm(x, w, b):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * w + b


def matmul(a, b):
    return a @ b


ROLES = ("input", "weight", "bias", "a", "b", "query", "key", "value")


def verdicts_of(name):
    """A key, the operation, its keywords for `judge`, and whether they must fail."""
    operation, dtype = name.rsplit("_", 1)
    recorded = {
        key: bits.view(bfloat16 if dtype == "bfloat16" else dtype)
        for key, bits in np.load(DATA / f"{name}.npz").items()
    }
    for key, verdict in VERDICTS[name].items():
        case = key.partition("/")[0]
        arguments = {role: recorded[f"{case}/{role}"] for role in ROLES if f"{case}/{role}" in recorded}
        epsilon = {"epsilon": 1e-5} if "weight" in arguments else {}
        yield key, operation, arguments | epsilon | {"output": recorded[key]}, verdict == "fail"


@pytest.mark.parametrize("name", VERDICTS)
def test_every_verdict(name):
    for key, operation, given, fails in verdicts_of(name):
        reports = [judge(operation, **given)]
        if operation != "attention":  # a plain reference would not let its weights be stored
            arguments = [given[role] for role in ROLES if role in given]
            reports.append(judge(globals()[operation], *arguments, output=given["output"]))
        for report in reports:
            assert (report.mismatches != 0) == fails, f"{key}: {report}"
            assert report.cases != 0 or "far_" in key or "offset" in key


def test_eager_attention_is_seen_to_store_its_scores():
    given = next(given for key, _, given, _ in verdicts_of("attention_bfloat16") if key == "peaked/eager")
    assert "rounding the scores to bfloat16" in judge("attention", **given).diagnosis


@pytest.mark.parametrize("depth", [64, 512])
def test_cublas_is_seen_to_accumulate_in_half(depth):
    recorded = np.load(DATA / "half_accumulation.npz")
    report = judge("matmul", **{name: recorded[f"{depth}/{name}"] for name in ("a", "b", "output")})
    assert report.diagnosis == "matches an accumulator of the product that is held in float16"

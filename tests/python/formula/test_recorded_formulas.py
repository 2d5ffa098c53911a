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


@pytest.mark.parametrize("name", VERDICTS)
def test_every_verdict(name):
    operation, dtype = name.rsplit("_", 1)
    recorded = {
        key: bits.view(bfloat16 if dtype == "bfloat16" else dtype)
        for key, bits in np.load(DATA / f"{name}.npz").items()
    }
    for key, verdict in VERDICTS[name].items():
        case = key.partition("/")[0]
        arguments = {
            role: recorded[f"{case}/{role}"] for role in ("input", "weight", "bias") if f"{case}/{role}" in recorded
        }
        epsilon = {"epsilon": 1e-5} if "weight" in arguments else {}
        for report in (
            judge(operation, **arguments, **epsilon, output=recorded[key]),
            judge(globals()[operation], *arguments.values(), output=recorded[key]),
        ):
            assert (report.mismatches != 0) == (verdict == "fail"), f"{key}: {report}"
            assert report.cases != 0 or "far_" in case or "offset" in case

import pytest
from framework_cases import FrameworkCases
from torch_cases import TorchCases, torch

from halfcheck import assert_passes, sweep


class TestTorch(TorchCases, FrameworkCases):
    device = "cpu"


def test_modules_methods_and_lambdas_are_torchs():
    for function in (torch.nn.Tanh(), torch.Tensor.tanh, lambda a: torch.tanh(a)):
        assert_passes(sweep("f16_tanh", function, max_ulp=1, device="cpu"))


def test_a_result_without_data_is_named():
    with pytest.raises(ValueError, match="is on the device meta, and must be on cpu"):
        sweep("f16_neg", lambda a: torch.empty_like(a, device="meta"), device="cpu")


def test_a_missing_gpu_is_a_skip_and_no_pass(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    report = sweep("f16_neg", torch.neg, device="cuda")
    assert (report.status, report.passed) == ("skipped", False)

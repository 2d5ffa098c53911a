"""Sweeps of PyTorch functions through the Python package: the wall time of the whole call."""

import time

import torch
import torchvision  # noqa: F401  (registers the operators)

import halfcheck


def f16_add() -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    report = halfcheck.sweep("f16_add", torch.add, device="cuda")
    seconds = time.perf_counter() - start
    if not report.passed or report.cases != 2**32:
        raise AssertionError(str(report))
    return seconds


def roi_pool() -> float:
    def kernel(input: torch.Tensor, rois: torch.Tensor, size: tuple[int, int], scale: float) -> object:
        return torch.ops.torchvision.roi_pool(input, rois, scale, *size)

    start = time.perf_counter()
    halfcheck.assert_passes(halfcheck.sweep("roi_pool", kernel, preset="torchvision", framework="torch", device="cuda"))
    return time.perf_counter() - start

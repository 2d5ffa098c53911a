"""A sweep of a PyTorch function through the Python package: the wall time of the whole call."""

import time

import torch

import halfcheck


def f16_add() -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    report = halfcheck.sweep("f16_add", torch.add, device="cuda")
    seconds = time.perf_counter() - start
    if not report.passed or report.cases != 2**32:
        raise AssertionError(str(report))
    return seconds

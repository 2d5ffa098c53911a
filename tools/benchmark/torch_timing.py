"""Timing of PyTorch work on the GPU."""

from collections.abc import Callable

import torch


def device_seconds(work: Callable[[], object]) -> float:
    """The time between two CUDA events around `work`."""
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda.synchronize()
    start.record()
    work()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop)) * 1e-3

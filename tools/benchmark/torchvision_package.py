"""A sweep of torchvision's ROI pool through the Python package: the wall time of the whole call."""

import time

import torch
import torchvision  # noqa: F401  (registers the operators)

import halfcheck


def roi_pool() -> float:
    def kernel(input: torch.Tensor, rois: torch.Tensor, size: tuple[int, int], scale: float) -> object:
        return torch.ops.torchvision.roi_pool(input, rois, scale, *size)

    start = time.perf_counter()
    halfcheck.assert_passes(halfcheck.sweep("roi_pool", kernel, preset="torchvision", framework="torch", device="cuda"))
    return time.perf_counter() - start

"""torchvision's ROI pool on the benchmark's case. The boxes come as arguments, so both sides share them."""

from functools import cache

import torch
import torchvision  # noqa: F401  (registers the operators)
from torch_timing import device_seconds

SHAPE = (2, 256, 200, 336)
SCALE = 0.25
BINS = 7


@cache
def tensors(corners: tuple[int, ...]) -> tuple[torch.Tensor, torch.Tensor]:
    torch.manual_seed(1)
    boxes = torch.nn.functional.pad(torch.tensor(corners, dtype=torch.float16, device="cuda").view(-1, 4), (1, 0))
    return torch.randn(SHAPE, dtype=torch.float16, device="cuda"), boxes


def forward(*corners: int) -> float:
    features, boxes = tensors(corners)
    return device_seconds(lambda: torch.ops.torchvision.roi_pool(features, boxes, SCALE, BINS, BINS))


def backward(*corners: int) -> float:
    features, boxes = tensors(corners)
    output, argmax = torch.ops.torchvision.roi_pool(features, boxes, SCALE, BINS, BINS)
    return device_seconds(
        lambda: torch.ops.torchvision._roi_pool_backward(output, boxes, argmax, SCALE, BINS, BINS, *SHAPE)
    )

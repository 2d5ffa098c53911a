"""PyTorch's instance norm in half, timed as instance_norm.cpp times the others."""

import torch
from torch_timing import device_seconds

TENSORS = 4
CALLS = 20


def forward(channels_last: int, images: int, channels: int, depth: int, height: int, width: int) -> float:
    spatial = (height, width) if depth == 1 else (depth, height, width)
    inputs = [torch.randn(images, channels, *spatial, dtype=torch.float16, device="cuda") for _ in range(TENSORS)]
    if channels_last:
        layout = torch.channels_last if depth == 1 else torch.channels_last_3d
        inputs = [tensor.contiguous(memory_format=layout) for tensor in inputs]
    scale = torch.ones(channels, dtype=torch.float16, device="cuda")
    bias = torch.zeros_like(scale)

    def work() -> None:
        for call in range(CALLS):
            torch.nn.functional.instance_norm(inputs[call % TENSORS], weight=scale, bias=bias)

    return device_seconds(work) / CALLS

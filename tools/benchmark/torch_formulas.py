"""Judging a kernel from its reference on a GPU, beside the usual test: a float64 reference and `assert_close`."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from numpy_formulas import seconds_to_pass
from torch.nn import functional

import halfcheck


def softmax(x: Any, w: Any) -> Any:
    return torch.softmax(x, -1)


def rms_norm(x: Any, w: Any) -> Any:
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-5) * w


REFERENCES = (softmax, rms_norm)
KERNELS = (softmax, lambda x, w: functional.rms_norm(x, w.shape, w, 1e-5))
SHAPES = ((4096, 32768), (16384, 4096))


@functools.cache
def tensors(which: int) -> tuple[Any, Any, Any]:
    torch.manual_seed(1)
    x, w = (torch.randn(shape, device="cuda").bfloat16() for shape in (SHAPES[which], SHAPES[which][1]))
    return x, w, KERNELS[which](x, w)


def idle_seconds_to_pass(test: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    return seconds_to_pass(test)


def usual(which: int) -> float:
    x, w, y = tensors(which)

    def test() -> bool:
        torch.testing.assert_close(y, REFERENCES[which](x.double(), w.double()).to(y.dtype))
        return True

    return idle_seconds_to_pass(test)


def judge(which: int) -> float:
    x, w, y = tensors(which)
    return idle_seconds_to_pass(lambda: halfcheck.judge(REFERENCES[which], x, w, output=y))


def sweep(which: int) -> float:
    x, w, _ = tensors(which)

    def kernel(*arguments: Any) -> Any:  # PyTorch's own RMS norm fails beside an infinity
        return REFERENCES[which](*(each.float() for each in arguments)).bfloat16()

    return idle_seconds_to_pass(lambda: halfcheck.sweep(REFERENCES[which], kernel, like=(x, w)))

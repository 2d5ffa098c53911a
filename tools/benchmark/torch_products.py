"""Judging a matrix product and attention on a GPU, beside the usual test: a float64 reference and `assert_close`."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional
from torch_formulas import idle_seconds_to_pass

import halfcheck

REFERENCES: tuple[Callable[..., Any], ...] = (
    lambda a, b: a @ b,
    lambda query, key, value: functional.scaled_dot_product_attention(query, key, value),
)
SHAPES = ([(4096, 4096)] * 2, [(1, 16, 2048, 128)] * 3)


@functools.cache
def tensors(which: int) -> tuple[list[Any], Any]:
    torch.manual_seed(1)
    arguments = [torch.randn(shape, device="cuda").bfloat16() for shape in SHAPES[which]]
    return arguments, REFERENCES[which](*arguments)


def usual(which: int) -> float:
    arguments, output = tensors(which)

    def test() -> bool:
        wanted = REFERENCES[which](*(each.double() for each in arguments)).to(output.dtype)
        torch.testing.assert_close(output, wanted, rtol=0.016, atol=0.01)
        return True

    return idle_seconds_to_pass(test)


def judge(which: int) -> float:
    arguments, output = tensors(which)

    def test() -> bool:  # a few of attention's results are too near zero to be judged
        result = halfcheck.judge(REFERENCES[which], *arguments, output=output).result
        return result.status == "pass" and 100 * result.unjudged < result.cases

    return idle_seconds_to_pass(test)

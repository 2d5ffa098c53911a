"""Holds PyTorch's matrix products, attentions and convolutions to their formulas, forward and backward."""

import argparse
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import halfcheck

Subject = tuple[str, Any, Callable[..., Any], dict[str, Any]]


def attention(backend: SDPBackend, is_causal: bool, query: Any, key: Any, value: Any) -> Any:
    try:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(query, key, value, is_causal=is_causal)
    except RuntimeError as error:
        if "No available kernel" in str(error) or "No viable backend" in str(error):
            raise NotImplementedError("this backend does not take it") from error
        raise


def in_three_steps(query: Any, key: Any, value: Any) -> Any:
    return torch.softmax(query @ key.mT * query.shape[-1] ** -0.5, -1) @ value


def convolution(x: Any, weight: Any) -> Any:
    return functional.conv2d(x, weight, padding=1)


def subjects(device: str, dtype: torch.dtype) -> Iterator[Subject]:
    """cuBLAS's switches stay set while the caller sweeps a subject."""
    built_in = {"framework": "torch", "device": device, "dtype": dtype}
    switches = torch.backends.cuda.matmul
    yield "matmul", "matmul", torch.matmul, built_in
    backends = [SDPBackend.MATH, SDPBackend.FLASH_ATTENTION]
    if device != "cpu":
        backends += [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION]
        switches.allow_fp16_reduced_precision_reduction = switches.allow_bf16_reduced_precision_reduction = False
        yield "matmul-float-reduction", "matmul", torch.matmul, built_in
        switches.allow_fp16_accumulation = True
        yield "matmul-half-accumulation", "matmul", torch.matmul, built_in
        switches.allow_fp16_accumulation = False
    for backend in backends:
        for is_causal in (False, True):
            name = backend.name.lower().removesuffix("_attention") + "-causal" * is_causal
            options = built_in | {"causal": is_causal, "views": False}
            yield name, "attention", functools.partial(attention, backend, is_causal), options
    yield "three-steps", "attention", in_three_steps, built_in
    like = [torch.randn(shape, device=device, dtype=dtype) for shape in [(2, 32, 14, 14), (48, 32, 3, 3)]]
    shapes = [((2, 32, 14, 14), (48, 32, 3, 3)), ((8, 128, 28, 28), (64, 128, 3, 3))]
    yield "conv2d", convolution, convolution, {"like": like, "shapes": shapes}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default all")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--dtype", default="float16", choices=("float16", "bfloat16"))
    arguments = parser.parse_args()
    passed = True
    for name, operation, kernel, options in subjects(arguments.device, getattr(torch, arguments.dtype)):
        if name in (arguments.names or [name]):
            report = halfcheck.sweep(operation, kernel, name=name, level="quick", backward=True, **options)
            print(report, flush=True)
            passed = passed and report.passed
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())

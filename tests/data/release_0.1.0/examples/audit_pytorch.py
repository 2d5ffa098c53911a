"""Audits the half-precision operators of the installed PyTorch and torchvision, on the GPU if there is one.

The exit status is that of the halfcheck command: 1 if an operator breaks its contract, and 3 if a check could not run.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch import Tensor
from torch.nn import functional

import halfcheck

# The operation, the subject's name, the function, and what it promises.
Subject = tuple[str, str, Callable[..., Any], dict[str, Any]]

TYPES = {"f16": torch.half, "bf16": torch.bfloat16, "f32": torch.float, "f64": torch.double}
# IEEE 754 says what these give.
EXACT = {name: getattr(torch, name) for name in ("add", "sub", "mul", "div", "sqrt", "floor", "ceil", "trunc")}
EXACT |= {"rint": torch.round, "lt": torch.lt, "eq": torch.eq, "ge": torch.ge}
# PyTorch states no bound for these, so they are held to one ULP.
FUNCTIONS = {name: getattr(torch, name) for name in ("exp", "expm1", "log", "log1p", "rsqrt", "sin", "cos", "tanh")}
FUNCTIONS |= {"erf": torch.erf, "sigmoid": torch.sigmoid, "silu": functional.silu, "gelu": functional.gelu}


def roi_pool(input: Tensor, rois: Tensor, output_size: tuple[int, int], spatial_scale: float) -> Any:
    """What torchvision.ops.roi_pool calls. It returns the argmax too."""
    return torch.ops.torchvision.roi_pool(input, rois, spatial_scale, *output_size)


def instance_norm(input: Tensor, scale: Tensor, bias: Tensor, epsilon: float) -> Tensor:
    return functional.instance_norm(input, weight=scale, bias=bias, eps=epsilon)


def cast_to(dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    return lambda tensor: tensor.to(dtype)


def subjects() -> Iterator[Subject]:
    for half in ("f16", "bf16"):
        for source, target in (("f32", half), ("f64", half), (half, "f32"), (half, "f64")):
            yield f"{source}_to_{target}", "torch", cast_to(TYPES[target]), {}
        for name, function in EXACT.items():
            yield f"{half}_{name}", "torch", function, {}
        for name, function in FUNCTIONS.items():
            yield f"{half}_{name}", "torch", function, {"max_ulp": 1}

    # Against the definition, and then against the preset that describes what torchvision really does.
    yield "roi_pool", "torchvision", roi_pool, {"filter": "*/sizes"}
    for dtype in ("float16", "float32"):
        preset = {"preset": "torchvision", "dtype": dtype, "backward": True}
        yield "roi_pool", f"torchvision-preset-{dtype}", roi_pool, preset
    for weights in ("float32", "float16"):
        yield "instance_norm", f"torch-{weights}-weights", instance_norm, {"weights_dtype": weights, "backward": True}


def show(result: halfcheck.Result) -> None:
    print(result, flush=True)
    if result.status == "fail":
        for line in (*result.witnesses[:1], *result.notes):
            print(f"    {line}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--level", choices=("quick", "full"), help="by default, full on a GPU and quick on the host")
    parser.add_argument("--reports", type=Path, metavar="FOLDER", help="save each report there, as JSON and HTML")
    arguments = parser.parse_args()
    level = arguments.level or ("full" if torch.cuda.is_available() and arguments.device != "cpu" else "quick")
    if arguments.reports:
        arguments.reports.mkdir(parents=True, exist_ok=True)

    statuses: list[str] = []
    for operation, name, function, options in subjects():
        options |= {"framework": "torch", "name": name, "device": arguments.device, "level": level}
        report = halfcheck.sweep(operation, function, **options)
        for result in report.results:
            show(result)
            statuses.append(result.status)
        for suffix in ("json", "html") if arguments.reports else ():
            report.save(arguments.reports / f"{operation}-{name}.{suffix}")
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    print(f"PyTorch {torch.__version__}, torchvision {torchvision.__version__}: {counts}")
    return 3 if {"error", "skipped"} & set(statuses) else int("fail" in statuses)


if __name__ == "__main__":
    sys.exit(main())

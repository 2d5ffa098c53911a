"""Audits fp8 in PyTorch on a GPU: its casts, its scaled matrix product, and torchao's quantisers."""

import argparse
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
import triton
import triton.language as tl

import halfcheck

FORMATS = {"e4m3": torch.float8_e4m3fn, "e5m2": torch.float8_e5m2}


@triton.jit(do_not_specialize=["count"])
def copy_elements(source, target, count):  # type: ignore[no-untyped-def]
    lanes = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(target + lanes, tl.load(source + lanes, lanes < count), lanes < count)


def triton_cast(x: Any, dtype: torch.dtype) -> Any:
    y = torch.empty_like(x, dtype=dtype)
    copy_elements[(triton.cdiv(len(x), 1024),)](x, y, len(x))
    return y


def cast(x: Any, dtype: torch.dtype) -> Any:
    return x.to(dtype)


def casts() -> Iterator[halfcheck.Report]:
    ways: dict[str, Callable[..., Any]] = {"eager": cast, "compiled": torch.compile(cast, dynamic=True)}
    for way, function in (ways | {"triton": triton_cast}).items():
        for name, dtype in FORMATS.items():
            for source in ("f16", "f32") if way == "eager" else ("f16",):
                kernel = functools.partial(function, dtype=dtype)
                yield halfcheck.sweep(f"{source}_to_{name}", kernel, framework="torch", name=way)


def scaled_product(a: Any, b: Any, scale: Any) -> Any:
    return a.float() @ b.float().T * scale


def scaled_mm(a: Any, b: Any, scale: Any, is_fast: bool) -> Any:
    one = torch.ones_like(scale)
    return torch._scaled_mm(a, b.T, scale, one, out_dtype=torch.float32, use_fast_accum=is_fast)


def products() -> Iterator[halfcheck.Report]:
    like = [torch.randn(rows, 512, device="cuda").to(FORMATS["e4m3"]) for rows in (32, 48)]
    options: dict[str, Any] = {"like": [*like, torch.tensor(0.3, device="cuda")], "views": False, "level": "quick"}
    options["shapes"] = [((32, depth), (48, depth), ()) for depth in (512, 2048)]
    contracts: dict[str, dict[str, Any]] = {"float32": {}, "short": {"accuracy": "hopper-fp8"}}
    contracts["promoted"] = contracts["short"] | {"sum_depth": 128}
    for is_fast in (False, True):
        for name, contract in contracts.items():
            kernel = functools.partial(scaled_mm, is_fast=is_fast)
            yield halfcheck.sweep(scaled_product, kernel, name="fast-" * is_fast + name, **options, **contract)


def quantizers() -> Iterator[halfcheck.Report]:
    from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_mx
    from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize

    def results_of(quantizer: Callable[..., Any], *arguments: object) -> Callable[..., Any]:
        return lambda x: quantizer(x, *arguments)[::-1]

    options: dict[str, Any] = {"framework": "torch", "dtype": "bfloat16", "level": "quick", "filter": "*/torchao"}
    options["name"] = "torchao"
    for mode in ScaleCalculationMode:
        rule: Any = mode.name.lower()
        yield halfcheck.sweep("mxfp8", results_of(to_mx, FORMATS["e4m3"], 32, mode), scale_rule=rule, **options)
        fp4 = results_of(to_mx, torch.float4_e2m1fn_x2, 32, mode)
        yield halfcheck.sweep("mxfp4", fp4, scale_rule=rule, packed=True, **options)
    yield halfcheck.sweep("nvfp4", results_of(nvfp4_quantize), packed=True, least_scale=2**-6, **options)


def main() -> int:
    parts = {"casts": casts, "products": products, "quantizers": quantizers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    passed = True
    for report in parts[parser.parse_args().part]():
        print(report, flush=True)
        passed = passed and report.passed
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())

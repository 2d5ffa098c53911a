"""Holds GPU kernels for common layers to the built-in formulas, forward and backward."""

import argparse
import itertools
import sys
from collections.abc import Callable
from typing import Any

import torch
import torchvision
from torch.nn import functional

import halfcheck

Kernels = dict[str, Callable[..., Any]]

EAGER: Kernels = {
    "softmax": lambda x: torch.softmax(x, -1),
    "log_softmax": lambda x: torch.log_softmax(x, -1),
    "rms_norm": lambda x, w, epsilon: functional.rms_norm(x, w.shape, w, epsilon),
    "layer_norm": lambda x, w, b, epsilon: functional.layer_norm(x, w.shape, w, b, epsilon),
    "group_norm": functional.group_norm,
    "cross_entropy": lambda x, target: functional.cross_entropy(x, target, reduction="none"),
    "swiglu": lambda gate, up: functional.silu(gate) * up,
    "roi_align": torchvision.ops.roi_align,
}


def compiled() -> Kernels:
    # Past this limit PyTorch would run the eager kernels instead.
    torch._dynamo.config.recompile_limit = 256
    return {name: torch.compile(kernel, fullgraph=True) for name, kernel in EAGER.items() if name != "roi_align"}


def liger() -> Kernels:
    from liger_kernel.transformers import functional as fused

    return {
        "softmax": fused.liger_softmax,
        "rms_norm": lambda x, w, epsilon: fused.liger_rms_norm(x, w, epsilon, casting_mode="gemma", in_place=False),
        "layer_norm": fused.liger_layer_norm,
        "cross_entropy": lambda x, target: fused.liger_cross_entropy(x.clone(), target, reduction="none"),
        "swiglu": lambda gate, up: fused.liger_swiglu(gate.clone(), up.clone()),
    }


FAMILIES: dict[str, Callable[[], Kernels]] = {"eager": lambda: EAGER, "compiled": compiled, "liger": liger}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("operations", nargs="*", help="by default all that the family has")
    parser.add_argument("--accuracy", default="float32")
    parser.add_argument("--finite", action="store_true")
    arguments = parser.parse_args()
    kernels = FAMILIES[arguments.family]()
    passed = True
    for name, dtype in itertools.product(arguments.operations or kernels, ("float16", "bfloat16")):
        options: dict[str, Any] = {"accuracy": arguments.accuracy, "dtype": dtype, "backward": True, "level": "quick"}
        options["finite"] = arguments.finite
        if arguments.family != "eager":  # each new shape may be compiled
            rows = [(64, 4096), (37, 1001), (8, 32000)]
            options |= {"shapes": [(4, 64, 32, 32)] if name == "group_norm" else rows, "views": False}
        report = halfcheck.sweep(name, kernels[name], framework="torch", name=f"{arguments.family}-{dtype}", **options)
        print(report, flush=True)
        passed = passed and report.passed
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())

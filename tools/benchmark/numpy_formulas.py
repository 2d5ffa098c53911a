"""Judging a kernel from its reference on the host, beside the usual test: a float64 reference and `allclose`."""

import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import halfcheck


def softmax(x: Any, w: Any) -> Any:
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def rms_norm(x: Any, w: Any) -> Any:
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w


REFERENCES = (softmax, rms_norm)


def kernel(which: int, x: Any, w: Any) -> Any:
    return REFERENCES[which](x.astype(np.float32), w.astype(np.float32)).astype(x.dtype)


@functools.cache
def tensors(which: int) -> tuple[Any, Any, Any]:
    random = np.random.default_rng(1)
    x, w = random.normal(size=(4096, 4096)).astype(np.float16), random.normal(size=4096).astype(np.float16)
    return x, w, kernel(which, x, w)


def seconds_to_pass(test: Callable[[], object]) -> float:
    start = time.perf_counter()
    if not test():
        raise AssertionError("a right kernel failed")
    return time.perf_counter() - start


def usual(which: int) -> float:
    x, w, y = tensors(which)
    return seconds_to_pass(lambda: np.allclose(y, REFERENCES[which](x.astype(float), w.astype(float)), 1e-3, 1e-5))


def judge(which: int) -> float:
    x, w, y = tensors(which)
    return seconds_to_pass(lambda: halfcheck.judge(REFERENCES[which], x, w, output=y))


def sweep(which: int) -> float:
    x, w, _ = tensors(which)
    return seconds_to_pass(
        lambda: halfcheck.sweep(REFERENCES[which], functools.partial(kernel, which), like=(x[:64], w), level="quick")
    )

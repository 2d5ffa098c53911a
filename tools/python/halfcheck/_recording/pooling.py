"""Pooling, as a reduction over a view that has a window for each result."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import reductions  # noqa: F401 - it fills the table of functions
from .moves import viewed
from .traced import FUNCTIONS, Recording, Traced, unsupported

Sizes = int | Sequence[int]


def each_of(sizes: Sizes, rank: int) -> list[int]:
    return [int(size) for size in np.broadcast_to(sizes, rank)]


class Windows:
    """Those of PyTorch, along the last axes of a shape."""

    def __init__(
        self, extents: Sequence[int], kernel: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes, ceil_mode: bool
    ) -> None:
        rank = len(extents)
        self.steps, self.gaps = each_of(stride or kernel, rank), each_of(dilation, rank)
        self.spans = [(size - 1) * gap + 1 for size, gap in zip(each_of(kernel, rank), self.gaps, strict=True)]
        self.padding = each_of(padding, rank)
        self.overhangs = []  # of the last window, beyond the padding
        for extent, span, step, pad in zip(extents, self.spans, self.steps, self.padding, strict=True):
            last = (extent + 2 * pad - span + (step - 1) * ceil_mode) // step * step
            last -= step * (ceil_mode and last >= extent + pad)
            if last < 0:
                raise ValueError(f"a window of {span} does not fit an axis of {extent}")
            self.overhangs.append(max(last + span - extent - 2 * pad, 0))
        self.axes = tuple(range(-rank, 0))

    def of(self, padded: Any) -> Any:
        cuts = (slice(None, None, step) for step in (*self.steps, *self.gaps))
        axes: Any = self.axes  # NumPy's hints leave out the tuple that it takes
        windows: Any = sliding_window_view(padded, self.spans, axes)
        return windows[(..., *cuts)]

    def over(self, r: Recording, x: Traced, fill: float) -> Traced:
        ends = [
            end for pad, more in zip(self.padding[::-1], self.overhangs[::-1], strict=True) for end in (pad, pad + more)
        ]
        was_shared = x.is_shared
        windows = viewed(FUNCTIONS["pad"](r, x, ends, value=fill), self.of)
        x.is_shared = was_shared
        return windows


def _max_pool(rank: int) -> Callable[..., Any]:
    def function(
        r: Recording,
        x: Traced,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        if return_indices:
            unsupported("the indices of a maximum or a minimum")
        windows = Windows(x.shape[-rank:], kernel_size, stride, padding, dilation, ceil_mode)
        return FUNCTIONS["amax"](r, windows.over(r, x, -math.inf), windows.axes)

    return function


def _average_pool(rank: int) -> Callable[..., Any]:
    def function(
        r: Recording,
        x: Traced,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Any:
        windows = Windows(x.shape[-rank:], kernel_size, stride, padding, 1, ceil_mode)
        counted = np.pad(
            np.ones(x.shape[-rank:]), [(pad, pad) for pad in windows.padding], constant_values=count_include_pad
        )
        counts = windows.of(np.pad(counted, [(0, more) for more in windows.overhangs])).sum(windows.axes)
        return FUNCTIONS["sum"](r, windows.over(r, x, 0), windows.axes) / (divisor_override or counts)

    return function


def _adaptive(pool: Callable[..., Any], rank: int) -> Callable[..., Any]:
    def function(r: Recording, x: Traced, output_size: Any, return_indices: bool = False) -> Any:
        sizes = zip(x.shape[-rank:], np.broadcast_to(output_size, rank), strict=True)
        windows = [divmod(extent, size or extent) for extent, size in sizes]
        if return_indices or any(rest for _, rest in windows):
            raise ValueError("halfcheck bounds adaptive pooling only where the windows are equal, and without indices")
        return pool(r, x, [window for window, _ in windows])

    return function


for _rank in (1, 2, 3):
    for _name, _pool in {"max": _max_pool(_rank), "avg": _average_pool(_rank)}.items():
        FUNCTIONS.update({f"{_name}_pool{_rank}d": _pool, f"adaptive_{_name}_pool{_rank}d": _adaptive(_pool, _rank)})
FUNCTIONS["sliding_window_view"] = lambda _, x, window_shape, axis=None: viewed(
    x, lambda dense: sliding_window_view(dense, window_shape, axis)
)

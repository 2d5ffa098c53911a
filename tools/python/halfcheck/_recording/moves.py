"""Functions that only move data. NumPy works out where each element goes, on an array that has no memory."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.stride_tricks import as_strided

from .traced import FUNCTIONS, Recording, Traced, known_as, unsupported

Move = Callable[[npt.NDArray[Any]], Any]


def viewed(x: Traced, move: Move) -> Traced:
    """`move` must give a view, and read nothing."""
    dense = as_strided(np.empty(1, np.uint8), x.shape, [math.prod(x.shape[k + 1 :]) for k in range(x.ndim)])
    moved = move(dense)
    node = x.recording.formula.view(x.node, moved.shape, moved.strides, moved.ctypes.data - dense.ctypes.data)
    view = Traced(x.recording, node, x.type_name)
    x.is_shared = view.is_shared = True
    return view


def taken(x: Traced, positions: object) -> Traced:
    return Traced(x.recording, x.recording.apply("take", x, positions).node, x.type_name)


def copied(x: Traced, move: Move) -> Traced:
    return taken(x, move(np.arange(math.prod(x.shape)).reshape(x.shape)))


def _extents(shape: Sequence[Any]) -> Any:
    return shape[0] if len(shape) == 1 else shape


@known_as("reshape")
def reshape(_: Recording, x: Traced, *extents: Any, shape: Any = None) -> Traced:
    return viewed(x, lambda dense: dense.reshape(_extents(extents) if shape is None else shape))


@known_as("view")
def _view(r: Recording, x: Traced, *extents: Any) -> Traced:
    if not r.is_torch or not isinstance(_extents(extents), int | Sequence):
        unsupported("a view of the bits")
    return reshape(r, x, *extents)


@known_as("flatten", "ravel")
def _flatten(r: Recording, x: Traced, start_dim: int = 0, end_dim: int = -1) -> Traced:
    return reshape(r, x, (*x.shape[:start_dim], -1, *x.shape[end_dim:][1:]))


@known_as("permute")
def _permute(_: Recording, x: Traced, *order: Any, axis: Any = None) -> Traced:
    return viewed(x, lambda dense: dense.transpose(_extents(order) if axis is None else axis))


@known_as("transpose")
def _transpose(r: Recording, x: Traced, *order: Any) -> Traced:
    return viewed(x, lambda dense: dense.swapaxes(*order) if r.is_torch else dense.transpose(*order))


@known_as("expand", "broadcast_to")
def _expand(_: Recording, x: Traced, *extents: Any) -> Traced:
    wanted = np.atleast_1d(_extents(extents)).tolist()
    shape = [x.shape[k - len(wanted)] if extent == -1 else extent for k, extent in enumerate(wanted)]
    return viewed(x, lambda dense: np.broadcast_to(dense, shape))


@known_as("squeeze")
def _squeeze(r: Recording, x: Traced, axis: int | None = None) -> Traced:
    return x if r.is_torch and axis is not None and x.shape[axis] != 1 else viewed(x, lambda dense: dense.squeeze(axis))


FUNCTIONS.update(
    swapaxes=lambda _, x, one, other: viewed(x, lambda dense: dense.swapaxes(one, other)),
    t=lambda _, x: x.T,
    unsqueeze=lambda _, x, axis: viewed(x, lambda dense: np.expand_dims(dense, axis)),
    moveaxis=lambda _, x, source, destination: viewed(x, lambda dense: np.moveaxis(dense, source, destination)),
    flip=lambda _, x, axis=None: viewed(x, lambda dense: np.flip(dense, axis)),
    view_as=lambda r, x, other: reshape(r, x, other.shape),
    expand_as=lambda r, x, other: _expand(r, x, other.shape),
    roll=lambda _, x, shifts, axis=None: copied(x, lambda dense: np.roll(dense, shifts, axis)),
    repeat_interleave=lambda _, x, repeats, axis=None: copied(x, lambda dense: np.repeat(dense, repeats, axis)),
    tile=lambda _, x, *repeats: copied(x, lambda dense: np.tile(dense, _extents(repeats))),
    repeat=lambda r, *given, **keywords: FUNCTIONS["tile" if r.is_torch else "repeat_interleave"](
        r, *given, **keywords
    ),
)
FUNCTIONS.update(expand_dims=FUNCTIONS["unsqueeze"], movedim=FUNCTIONS["moveaxis"], reshape_as=FUNCTIONS["view_as"])


@known_as("concatenate", "cat", "concat")
def concatenate(r: Recording, parts: Sequence[object], axis: int = 0) -> Traced:
    return r.apply("concatenate", *parts, number=range(r.lift(parts[0]).ndim)[axis])


@known_as("stack")
def _stack(r: Recording, parts: Sequence[object], axis: int = 0) -> Traced:
    return concatenate(r, [FUNCTIONS["unsqueeze"](r, r.lift(part), axis) for part in parts], axis)


def _cut(x: Traced, ends: Sequence[int], axis: int) -> tuple[Traced, ...]:
    before = (slice(None),) * range(x.ndim)[axis]
    return tuple(x[(*before, slice(start, end))] for start, end in zip([0, *ends], ends, strict=False))


@known_as("split")
def _split(r: Recording, x: Traced, parts: Any, axis: int = 0) -> tuple[Traced, ...]:
    length = x.shape[axis]
    if not r.is_torch:
        return _cut(x, np.cumsum([len(part) for part in np.split(np.arange(length), parts)]).tolist(), axis)
    return _cut(
        x, [*range(parts, length, parts), length] if isinstance(parts, int) else np.cumsum(parts).tolist(), axis
    )


@known_as("chunk")
def _chunk(r: Recording, x: Traced, chunks: int, axis: int = 0) -> Any:
    return _split(r, x, -(-x.shape[axis] // chunks), axis)


@known_as("pad")
def _pad(
    r: Recording, x: Traced, pad: Any, mode: str = "constant", value: float = 0, constant_values: float = 0
) -> Traced:
    widths = (
        np.broadcast_to(pad, (x.ndim, 2))
        if not r.is_torch
        else np.reshape([*pad, *[0] * (2 * x.ndim - len(pad))], (-1, 2))[::-1]
    )
    if mode != "constant":
        in_numpy: Any = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
        if in_numpy not in ("edge", "wrap", "reflect", "symmetric"):
            unsupported(f"padding of the mode {mode!r}")
        return copied(x, lambda dense: np.pad(dense, widths, in_numpy))
    for axis, (before, after) in enumerate(widths.tolist()):
        fills = [
            [_expand(r, r.lift(value or constant_values), (*x.shape[:axis], width, *x.shape[axis + 1 :]))]
            if width
            else []
            for width in (before, after)
        ]
        x = concatenate(r, [*fills[0], x, *fills[1]], axis)
    return x


def _at(x: Traced, indices: Sequence[object]) -> Traced:
    """An index for each axis. They are broadcast."""
    r = x.recording
    lifted = [r.lift(index) for index in indices]
    if any(index.type_name == "bool" for index in lifted):
        unsupported("indexing by a mask, since the shape would depend on values")
    steps = (r.apply("index", index, number=x.shape[k]) * math.prod(x.shape[k + 1 :]) for k, index in enumerate(lifted))
    return taken(x, sum(steps))


def _grid(shape: Sequence[int], rank: int) -> list[Any]:
    """Each position along the last axes, of `rank` in all."""
    return [
        np.arange(extent).reshape([-1 if axis == k - len(shape) else 1 for axis in range(-rank, 0)])
        for k, extent in enumerate(shape)
    ]


@known_as("__getitem__")
def _getitem(r: Recording, x: object, key: object) -> Traced:
    x = r.lift(x)
    keys: tuple[Any, ...] = key if isinstance(key, tuple) else (key,)
    is_basic = [each is None or each is ... or isinstance(each, int | np.integer | slice) for each in keys]
    if all(is_basic):
        return viewed(x, lambda dense: dense[keys if any(each is ... for each in keys) else (*keys, ...)])
    if not any(isinstance(each, Traced) for each in keys):
        return copied(
            x,
            lambda dense: dense[
                tuple(each if basic else np.asarray(each) for each, basic in zip(keys, is_basic, strict=True))
            ],
        )
    if any(is_basic):
        unsupported("an array index beside a slice")
    rest = x.shape[len(keys) :]
    return _at(x, [*(r.lift(each)[(..., *[None] * len(rest))] for each in keys), *_grid(rest, len(rest))])


@known_as("take_along_axis", "take_along_dim")
def _take_along(r: Recording, x: object, indices: Any, axis: int) -> Traced:
    grid = _grid(r.lift(x).shape, indices.ndim)
    grid[axis] = indices
    return _at(r.lift(x), grid)


@known_as("gather")
def _gather(r: Recording, x: object, axis: int, index: Any) -> Traced:
    grid = _grid(index.shape, index.ndim)
    grid[axis] = index
    return _at(r.lift(x), grid)

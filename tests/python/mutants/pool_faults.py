"""Faulty ROI pools."""

import numpy as np
from ml_dtypes import bfloat16

from . import memory
from .formats import flushed, in_half, through, truncated, widened
from .memory import aligned_to, as_contiguous, packed_along, stores, stores_first
from .pool import Pool, every_cell, exact_corners, exact_edges, half_away, rank, rounded_edges, scatter, total_order
from .pool_right import BACKWARD, BFLOAT16, EVERY_CELL, nan_first
from .subject import departures_from

half, brain, backward = map(departures_from, (EVERY_CELL, BFLOAT16, BACKWARD))


def channels(condition):
    return lambda x, *_: condition(x.shape[1])


def bins(*size):
    return lambda x, rois, output_size, _: tuple(output_size) == size


def even_corners(coordinates, scale):
    return np.rint(coordinates.astype(np.float64) * scale)


def floor_edges(size, count):
    steps = size * np.arange(count + 1) // count
    return steps[:, :-1], steps[:, 1:]


def at_most_64_columns(keys, image, top, bottom, left, right):
    return every_cell(keys, image, top, bottom, left, np.minimum(right, left + 64))


def columns_in_fours(keys, image, top, bottom, left, right):
    return every_cell(keys, image, top, bottom, left, np.where(right - left > 4, right - (right - left) % 4, right))


def by_runs_of_image(column):
    return np.sort(column.astype(np.int64))


def store_unless(skipped):
    return lambda output, values: np.copyto(output, values, where=values != skipped)


def store_bins_transposed(output, values):
    output[...] = values.swapaxes(2, 3).reshape(output.shape)


def scale_in_place(input, rois, scale):
    rois[:, 1:] *= scale


def clamp_in_place(input, rois, scale):
    np.maximum(rois, 0, out=rois)


def last_gradient(cells, gradients, size):
    sums = np.zeros(size, np.float32)
    sums[cells] = gradients
    return sums


SHAPE = {
    "grid of 65,535 boxes": half(store=stores(np.s_[:65535]), at=(1, 1, 1, 1, 65537, 1, 1)),
    "grid of 4,096 blocks of 512": half(store=stores_first(lambda _: 4096 * 512), at=(2, 256, 14, 14, 336, 7, 7)),
    "at most 1,024 channels": half(store=stores(np.s_[:, :1024]), at=(2, 1025, 9, 11, 4, 2, 3)),
    "at most 256 bins": half(lambda x, rois, size, _: size[0] * size[1] > 256, store=stores(np.s_[:, :, :-1])),
    "at most 64 columns in a window": half(maxima=at_most_64_columns, at="sizes"),
    "tail of a window dropped": half(maxima=columns_in_fours, at="values"),
    "boxes taken to be sorted by image": half(image=by_runs_of_image, at="values"),
    "bins taken to be square": half(store=store_bins_transposed, at="values"),
    "image in 8 bits": half(image=lambda column: column.astype(np.int64) & 0xFF, at=(300, 4, 7, 7, 300, 2, 2)),
    "argmax in 16 bits": half(index=lambda cell: cell % 2**16, at="values"),
    "starts from zero if channels align": half(channels(lambda c: c % 8 == 0), start=0, at=(2, 8, 9, 11, 4, 2, 3)),
    "NaN wins if channels align": half(channels(lambda c: c % 64 == 0), rank=nan_first, at=(2, 64, 9, 11, 4, 2, 3)),
    "corners to even if channels align": half(
        channels(lambda c: c % 8 == 0), corners=even_corners, at=(2, 64, 9, 11, 64, 2, 3)
    ),
    "edges in half if channels align": half(
        channels(lambda c: c % 8 == 0), edges=rounded_edges(np.float16), at=(2, 64, 9, 11, 4, 2, 13)
    ),
    "last maximum wins in 14 by 14 bins": half(bins(14, 14), place=memory.as_given, at=(8, 64, 38, 50, 32, 14, 14)),
    "backward: at most 1,024 boxes": backward(
        counts=lambda argmax: (argmax >= 0) & (np.arange(len(argmax)) < 1024)[:, None, None, None],
        at=(2, 3, 9, 11, 2049, 2, 3),
    ),
    "backward: half sums if channels align": backward(
        channels(lambda c: c % 8 == 0), sums=lambda *terms: scatter(*terms, np.float16), at=(2, 64, 9, 11, 64, 2, 3)
    ),
}

MEMORY = {
    "input's strides ignored": half(input=as_contiguous),
    "boxes' strides ignored": half(rois=as_contiguous),
    "columns taken to be adjacent": half(input=packed_along(-1)),
    "NaN wins if channels are last": half(memory.is_channels_last, rank=nan_first),
    "scale ignored if channels are last": half(memory.is_channels_last, corners=lambda x, _: exact_corners(x, 1.0)),
    "input taken to be aligned": half(lambda x, *_: x.shape[3] % 8 == 0, input=aligned_to(16)),
    "boxes taken to be aligned": half(rois=aligned_to(4)),
    "offsets in 16 bits": half(input=memory.offsets_in(np.int16), at="values"),
    "empty bins unwritten": half(store=store_unless(0), at="values"),
    "argmax of empty bins unwritten": half(store_argmax=store_unless(-1), at="values"),
    "boxes scaled in place": half(afterwards=scale_in_place, at=(2, 3, 9, 11, 4, 2, 3)),
    "boxes clamped in place": half(afterwards=clamp_in_place, at=(2, 3, 9, 11, 4, 2, 3)),
    "backward: gradient's strides ignored": backward(grad_output=as_contiguous),
    "backward: cells not cleared": backward(store=store_unless(0), at="values"),
    "backward: empty bins write at -1": backward(counts=lambda argmax: argmax >= -1, at="values"),
}

ARITHMETIC = {
    "corners truncated": half(corners=lambda x, scale: np.trunc(x.astype(np.float64) * scale)),
    "corners to even": half(corners=even_corners),
    "corners' ties upward": half(corners=lambda x, scale: np.floor(x.astype(np.float64) * scale + 0.5)),
    "corners in half": half(corners=lambda x, scale: half_away(in_half(widened(x) * in_half(scale)).clip(-1e5, 1e5))),
    "corners in 16 bits": half(corners=lambda x, scale: exact_corners(x, scale).astype(np.int64).astype(np.int16)),
    "corners clamped before binning": half(corners=lambda x, scale: np.maximum(exact_corners(x, scale), 0)),
    "last line left out": half(size=lambda first, last: np.maximum(last - first, 1)),
    "inverted boxes empty": half(size=lambda first, last: np.maximum(last - first + 1, 0)),
    "bins end at the floor": half(edges=floor_edges),
    "edges in float32": half(edges=rounded_edges(np.float32), at="sizes"),
    "edges' products in 16 bits": half(edges=lambda size, n: exact_edges(size % (0x8000 // n), n), at="sizes"),
    "clipped to the last cell": half(clip=lambda begin, end, cells: (begin.clip(0), end.clip(None, cells - 1))),
    "starts from zero": half(start=0),
    "starts from lowest": half(start=-65504),
    "empty bins give minus infinity": half(empty=-np.inf),
    "last maximum wins": half(place=memory.as_given),
    "NaN wins": half(rank=nan_first),
    "zeros ordered": half(rank=lambda values: total_order(np.fmax(values, -np.inf))),
    "compared as integers": half(rank=lambda values: np.fmax(values + 0, -np.inf).view(np.int32)),
    "subnormals compared as zero": half(rank=lambda values: rank(flushed(values))),
    "argmax in half": half(index=in_half),
    "bfloat16: compared in half": brain(rank=lambda values: rank(in_half(values))),
    "bfloat16: boxes narrowed": brain(rois=lambda rois: through(bfloat16, rois)),
    "backward: sums in half": backward(sums=lambda *terms: scatter(*terms, np.float16)),
    "backward: stored, not added": backward(sums=last_gradient),
    "backward: cell 0 taken for none": backward(counts=lambda argmax: argmax > 0),
    "backward: sums truncated": backward(store=lambda out, sums: memory.store(out, truncated(sums, out.dtype))),
    "backward: to the last maximum": backward(forward=Pool(place=memory.as_given)),
}

"""Right ROI pools."""

import numpy as np

from .formats import widened
from .pool import Pool, PoolBackward, half_away, rank, rounded_edges, runs
from .subject import Subject


def _spans(first, last, bins, cells):
    size = max(last - first + 1, 1)
    edges = ((i, max(first + i * size // bins, 0), min(first - -(i + 1) * size // bins, cells)) for i in range(bins))
    return [(i, begin, end) for i, begin, end in edges if begin < end]


def window_loop(input, rois, output_size, spatial_scale):
    """Takes NumPy's maximum of each window, which is any NaN and either zero, and gives no argmax."""
    numerator, denominator = spatial_scale.as_integer_ratio()

    def corner(coordinate):
        above, below = coordinate.as_integer_ratio()
        above, below = above * numerator, below * denominator
        return (2 * abs(above) + below) // (2 * below) * (1 if above > 0 else -1)

    x, output = widened(input), np.zeros((len(rois), input.shape[1], *output_size), input.dtype)
    for roi, (image, *box) in enumerate(rois.tolist()):
        x1, y1, x2, y2 = map(corner, box)
        columns = _spans(x1, x2, output_size[1], x.shape[3])
        for row, top, bottom in _spans(y1, y2, output_size[0], x.shape[2]):
            for column, left, right in columns:
                output[roi, :, row, column] = np.maximum.reduce(x[int(image), :, top:bottom, left:right], (1, 2))
    return output


def separable(keys, image, top, bottom, left, right):
    """Takes the maxima down each distinct band of rows, and then along it."""
    _, height, width, channels = keys.shape
    bands, band = np.unique((image * height + top) * (height + 1) + bottom - top, return_inverse=True)
    rows, firsts = runs(*np.divmod(bands, height + 1))
    lines = np.maximum.reduceat(keys.reshape(-1, width * channels)[rows], firsts)
    cells, firsts = runs(band * width + left, right - left)
    return np.maximum.reduceat(lines.reshape(-1, channels)[cells], firsts)


def sparse_table(keys, image, top, bottom, left, right):
    """Covers each window with four blocks whose sides are powers of two."""
    best = np.empty((len(image), keys.shape[3]), keys.dtype)
    tall, wide = (1 << np.frexp(extent)[1] - 1 for extent in (bottom - top, right - left))
    rows = 1
    while rows <= tall.max():
        table, columns = keys, 1
        while columns <= wide[tall == rows].max(initial=0):
            if columns > 1:
                table = np.maximum(table[:, :, : -columns // 2], table[:, :, columns // 2 :])
            at = np.flatnonzero((tall == rows) & (wide == columns))
            blocks = [
                table[image[at], y, x] for y in (top[at], bottom[at] - rows) for x in (left[at], right[at] - columns)
            ]
            best[at] = np.maximum.reduce(blocks)
            columns *= 2
        keys, rows = np.maximum(keys[:, :-rows], keys[:, rows:]), rows * 2
    return best


def gather(cells, gradients, size):
    """Each cell adds up the bins that it won, last first and in double."""
    order = np.argsort(cells, kind="stable")[::-1]
    firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    sums = np.zeros(size)
    sums[cells[order[firsts]]] = np.add.reduceat(gradients[order].astype(np.float64), firsts)
    return sums


def float_corners(coordinates, scale):
    return half_away(widened(coordinates) * np.float32(scale))


def nan_first(values):
    return np.where(np.isnan(values), np.iinfo(np.int32).max, rank(values))


def subject(forward, backward=None, left_out=("boxes",), **options):
    return Subject("roi_pool", forward, options, backward, left_out)


EVERY_CELL = subject(Pool(), left_out=())
BFLOAT16 = subject(Pool(), left_out=("sizes", "boxes", "shapes"), dtype="bfloat16")
BACKWARD = subject(Pool(), PoolBackward())

RIGHT = {
    "every cell": EVERY_CELL,
    "every cell in bfloat16": BFLOAT16,
    "window loop": subject(window_loop, left_out=("boxes", "shapes"), nan="propagate", tied_zeros="any"),
    "separable, with float32 geometry": subject(
        Pool(maxima=separable, corners=float_corners, edges=rounded_edges(np.float32)), geometry="float32"
    ),
    "sparse table, where NaN wins": subject(Pool(maxima=sparse_table, rank=nan_first), nan="propagate"),
    "backward by scatter": BACKWARD,
    "backward by gather": subject(Pool(), PoolBackward(sums=gather)),
}

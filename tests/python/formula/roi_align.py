"""ROI align in float32, with the arithmetic that torchvision documents, and with faults."""

import numpy as np

F = np.float32


def _weights(first, last, bins, extent, scale, ratio, aligned, fault):
    """A matrix from cells to bins along one axis, and the number of samples in a bin."""
    offset = F(0.5 if aligned and fault != "never aligned" else 0)
    start = first * F(scale) - offset
    length = last * F(scale) - offset - start
    size = (length if aligned or fault == "no least size" else max(length, F(1))) / F(bins)
    count = ratio if ratio > 0 else max(int(np.floor(size) if fault == "too few samples" else np.ceil(size)), 0)
    points = start + np.arange(bins, dtype=F)[:, None] * size + (np.arange(count, dtype=F) + F(0.5)) * size / F(count)
    if fault == "points in half":
        points = points.astype(np.float16).astype(F)
    is_inside = (points >= (0 if fault == "no margin" else -1)) & (points <= extent)
    points = np.clip(points, 0, extent - 1)[is_inside]
    rows, below = np.nonzero(is_inside)[0], np.floor(points)
    matrix = np.zeros((bins, extent), F)
    np.add.at(matrix, (rows, below.astype(int)), 1 - (points - below))
    np.add.at(matrix, (rows, np.minimum(below.astype(int) + 1, extent - 1)), points - below)
    return matrix, F(max(count, 1))


def _boxes(x, boxes, size, *options):
    if len(boxes) > 4096:
        raise ValueError("a loop in Python over so many boxes is too slow")
    for image, x1, y1, x2, y2 in boxes.astype(F):
        down, rows = _weights(y1, y2, size[0], x.shape[2], *options)
        across, columns = _weights(x1, x2, size[1], x.shape[3], *options)
        yield int(image), down, across, rows * columns


def _product(matrix, maps):
    """Along the second last axis of `maps`, with the last two swapped. It reads no cell whose weight is zero."""
    return np.stack([(maps[:, row != 0] * row[row != 0, None]).sum(1) for row in matrix], -1)


def forward(x, boxes, size, scale, ratio, aligned, fault=""):
    each = _boxes(x, boxes, size, scale, ratio, aligned, fault)
    return np.stack([_product(across, _product(down, x[image])) / count for image, down, across, count in each])


def backward(g, x, boxes, size, scale, ratio, aligned, fault=""):
    total = np.zeros(x.shape, np.float16 if fault == "summed in half" else F)
    for own, (image, down, across, count) in zip(g, _boxes(x, boxes, size, scale, ratio, aligned, fault), strict=True):
        total[image] += _product(across.T, _product(down.T, own / count))
    return total

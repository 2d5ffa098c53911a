"""Plain NumPy kernels, right and wrong."""

from fractions import Fraction

import numpy as np

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def corrupted_at(function, *operand_bits):
    """`function`, but one bit off for one input."""

    def corrupted(*operands):
        result = function(*operands)
        hit = np.logical_and.reduce(
            [a.view(f"u{a.itemsize}") == b for a, b in zip(operands, operand_bits, strict=True)]
        )
        result.view(f"u{result.itemsize}")[hit] ^= 1
        return result

    return corrupted


def roi_pool(input, rois, output_size, spatial_scale, overreach=0):
    """`overreach` widens every window to the right."""
    _, channels, height, width = input.shape
    output = np.zeros((len(rois), channels, *output_size), input.dtype)
    argmax = np.full(output.shape, -1, np.int32)
    scaled = [[Fraction(x) * Fraction(spatial_scale) for x in box] for box in rois[:, 1:].tolist()]
    corners = [[int(x + Fraction(1 if x > 0 else -1, 2)) for x in box] for box in scaled]

    def spans(first, last, bins, cells, extra=0):
        size = max(last - first + 1, 1)
        edges = ((first + i * size // bins, first - (-(i + 1) * size // bins) + extra) for i in range(bins))
        return [
            (i, max(begin, 0), min(end, cells))
            for i, (begin, end) in enumerate(edges)
            if min(end, cells) > max(begin, 0)
        ]

    values = np.where(np.isnan(input), -np.inf, input).astype(np.float64)
    for roi, (x1, y1, x2, y2) in enumerate(corners):
        for row, top, bottom in spans(y1, y2, output_size[0], height):
            for column, left, right in spans(x1, x2, output_size[1], width, overreach):
                window = values[int(rois[roi, 0]), :, top:bottom, left:right].reshape(channels, -1)
                best = window.argmax(axis=1)
                output[roi, :, row, column] = winners = window[np.arange(channels), best]
                cells = (top + best // (right - left)) * width + left + best % (right - left)
                argmax[roi, :, row, column] = np.where(winners == -np.inf, -1, cells)
    return output, argmax


def roi_pool_backward(grad_output, input, rois, output_size, spatial_scale, sums=np.float32):
    _, argmax = roi_pool(input, rois, output_size, spatial_scale)
    grad_input = np.zeros((*input.shape[:2], input.shape[2] * input.shape[3]), sums)
    roi, channel, *_ = found = np.nonzero(argmax >= 0)
    np.add.at(grad_input, (rois[roi, 0].astype(int), channel, argmax[found]), grad_output[found].astype(sums))
    return grad_input.reshape(input.shape).astype(input.dtype)


def _planes(input, epsilon, ddof=0):
    x = input.astype(np.float64).reshape(*input.shape[:2], -1)
    centred = x - x.mean(axis=2, keepdims=True)
    inverse = 1 / np.sqrt((centred**2).sum(axis=2, keepdims=True) / max(x.shape[2] - ddof, 1) + epsilon)
    return centred * inverse, inverse


def instance_norm(input, scale, bias, epsilon, ddof=0):
    normal, _ = _planes(input, epsilon, ddof)
    return (normal * scale[:, None] + bias[:, None]).reshape(input.shape).astype(input.dtype)


def instance_norm_backward(grad_output, input, scale, bias, epsilon):
    normal, inverse = _planes(input, epsilon)
    dy = grad_output.astype(np.float64).reshape(normal.shape)
    mean, slope = dy.mean(axis=2, keepdims=True), (dy * normal).mean(axis=2, keepdims=True)
    grad_input = scale[:, None] * inverse * (dy - mean - normal * slope)
    sums = ((dy * normal).sum(axis=(0, 2)), dy.sum(axis=(0, 2)))
    return grad_input.reshape(input.shape).astype(input.dtype), *(each.astype(scale.dtype) for each in sums)

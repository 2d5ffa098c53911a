"""Tiled matrix products and attention in float32, each with the faults that can be switched on in it."""

import numpy as np
from formulas import half, top, total


def matmul(a, b, fault="", block=64):
    (rows, depth), columns = a.shape, b.shape[1]
    if fault == "operands in bfloat16":
        a = (np.ascontiguousarray(a).view("uint32") & 0xFFFF0000).view("float32")
    if fault == "subnormals flushed":
        b = np.where(abs(b) < 2**-14, 0, b)
    if fault == "b read as its transpose" and depth == columns:
        b = b.T
    end = {"a dropped tail": depth // block * block, "at most 16,384 terms": min(depth, 16384)}.get(fault, depth)
    if fault == "a split sum in half" or (fault == "a long split sum in half" and depth > 8192):
        block = -(-depth // 4)
    sums = np.zeros((rows, columns), np.float32)
    for first in range(0, end, block):
        start = max(min(first, depth - block), 0) if fault == "a last tile that overlaps" else first
        part = a[:, start : first + block] @ b[start : first + block]
        sums += half(part) if "split sum" in fault and block == -(-depth // 4) else part
        sums = half(sums) if fault == "an accumulator in half" else sums
    if fault == "a last row that is left out" and rows > 128:
        sums[rows // 128 * 128 :] = 0
    if fault == "a short last group of tiles" and rows > 1024 and rows % 1024:
        sums[rows // 1024 * 1024 :, 128:] = 0
    if fault == "at most 65,535 columns":
        sums[:, 65535:] = 0
    return sums


def attention(q, k, v, fault="", causal=False, block=64):
    repeats = q.shape[1] // k.shape[1]
    k, v = (
        np.tile(x, (1, repeats, 1, 1)) if fault == "heads interleaved" else np.repeat(x, repeats, 1) for x in (k, v)
    )
    queries, keys, depth = q.shape[2], k.shape[2], q.shape[3]
    scale = np.float32((64 if fault == "a fixed scale" else depth) ** -0.5)
    if fault == "padded keys":
        k, v = (np.pad(x, [(0, 0), (0, 0), (0, -keys % block), (0, 0)]) for x in (k, v))
    if fault == "a last block that is left out" and keys > block:
        k = k[:, :, : keys // block * block]
    if fault == "at most 4,096 keys":
        k = k[:, :, :4096]
    if fault == "scaled queries in half":
        q, scale = half(q * scale * np.float32(1.442695)), np.float32(0.6931472)
    reach = {"a mask one late": 1, "a mask one early": -1, "a mask from the last key": keys - queries}.get(fault, 0)
    if fault == "a mask one early in late tiles":
        reach = -(np.arange(queries)[:, None] % 384 == 383).astype(int)
    best, sums = np.full((*q.shape[:3], 1), -np.inf, np.float32), np.zeros((*q.shape[:3], 1), np.float32)
    output = np.zeros(q.shape, np.float32)
    for first in range(0, k.shape[2], block):
        scores = q @ k[:, :, first : first + block].swapaxes(2, 3)
        scores = (half(scores) if fault == "stored scores" else scores) * scale
        if causal:
            is_seen = np.arange(first, first + scores.shape[3]) <= np.arange(queries)[:, None] + reach
            scores = np.where(is_seen, scores, np.float32(-1e4 if fault == "a finite mask" else -np.inf))
        raised = np.maximum(best, 0 * top(scores) if fault == "no shift" else top(scores))
        shift = np.where(raised == -np.inf, 0, raised)
        factor, weights, best = np.exp(best - shift), np.exp(scores - shift), raised
        counted = half(weights) if fault == "the sum of the stored weights" else weights
        sums = sums * (1 if fault == "a sum that is not rescaled" else factor) + total(counted)
        output *= 1 if fault == "an output that is not rescaled" else factor
        weights = np.round(weights * 256) / 256 if fault == "weights in 8 bits" else half(weights)
        output += weights @ v[:, :, first : first + scores.shape[3]]
    return output / sums

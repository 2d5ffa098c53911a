"""Faulty instance norms."""

import math

import numpy as np
from ml_dtypes import bfloat16

from . import memory
from .formats import flushed, in_half, through, truncated, widened
from .memory import aligned_to, as_contiguous, packed_along, stores, stores_first
from .norm import Norm, average, planes_of, total
from .norm_right import BACKWARD, BFLOAT16, TWO_PASS, padded
from .subject import departures_from

half, brain, backward = map(departures_from, (TWO_PASS, BFLOAT16, BACKWARD))


def plane(condition):
    return lambda x, *_: condition(math.prod(x.shape[2:]))


def channels(condition):
    return lambda x, *_: condition(x.shape[1])


def one_pass(x, mean):
    return np.maximum(average(x * x) - mean * mean, 0)


def unbiased(x, mean):
    return total(np.square(x - mean)) / max(x.shape[2] - 1, 1)


def half_squares(x, mean):
    return average(in_half(np.square(x - mean)))


def half_total(terms):
    return widened(terms.astype(np.float16).cumsum(axis=2)[..., -1:])


def half_epsilon(variance, epsilon):
    return 1 / np.sqrt(variance + in_half(epsilon))


def fixed_epsilon(variance, _):
    return 1 / np.sqrt(variance + 1e-5)


def coarse_inverse(variance, epsilon):
    return ((1 / np.sqrt(variance + epsilon)).view(np.uint32) & 0xFFFFFC00).view(np.float32)


def whole(x, block):
    return x[..., : x.shape[2] // block * block]


def chunks(x, size):
    return np.split(x, range(size, x.shape[2], size), axis=2)


def variance_within_chunks(x, _):
    return sum(total(np.square(chunk - average(chunk))) for chunk in chunks(x, 16384)) / x.shape[2]


def mean_masked_by_product(x):
    following = np.roll(x.reshape(-1, x.shape[2]), -1, axis=0).reshape(x.shape)
    return average(x) + total(following[..., : -x.shape[2] % 8] * 0)


def planes_from_even_offsets(input):
    x = planes_of(input)
    starts = np.arange(0, x.size, x.shape[2]) & ~1
    return x.take(starts[:, None] + np.arange(x.shape[2])).reshape(x.shape)


def planes_as_squares(input):
    x = planes_of(input)
    return x[..., np.arange(x.shape[2]) % input.shape[-1] ** 2]


def plane_by_reciprocal(x, mean, inverse, scale, bias):
    index = (np.arange(x.size, dtype=np.float32) * np.float32(1 / x.shape[2])).astype(int).reshape(x.shape)
    return (x - mean.take(index, mode="clip")) * inverse.take(index, mode="clip") * scale + bias


def store_pairs_swapped(output, y):
    output[:, 0::2], output[:, 1::2] = y[:, 1::2], y[:, 0::2]


def store_in_whole_tiles(output, y):
    stores(np.s_[:, : y.shape[1] // 64 * 64])(output, y)


def store_unless_constant(output, y):
    np.copyto(output, y, where=(y != y[..., :1]).any(axis=2, keepdims=True))


def centre_in_place(input, *_):
    input -= input.mean(axis=tuple(range(2, input.ndim)), keepdims=True, dtype=np.float32).astype(input.dtype)


SHAPE = {
    "grid of 65,535 images": half(store=stores(np.s_[:65535]), at=(65537, 1, 1, 3)),
    "grid of 65,535 channels": half(store=stores(np.s_[:, :65535]), at=(1, 65537, 1, 2)),
    "grid of 4,096 blocks of 512": half(store=stores_first(lambda _: 4096 * 512), at=(16, 64, 64, 64)),
    "grid of 128 blocks of 1,024 to a plane": half(store=stores(np.s_[..., : 128 * 1024]), at=(1, 1, 65537, 3)),
    "grid rounded down": half(store=stores_first(lambda size: size // 256 * 256 or size), at=(2, 3, 1, 53)),
    "tail of a plane unwritten": half(
        store=lambda output, y: memory.store(whole(output, 8), whole(y, 8)), at=(2, 3, 1, 9)
    ),
    "tail of a long plane not summed": half(
        plane(lambda n: n > 4096), mean=lambda x: average(whole(x, 4)), at=(2, 3, 1, 4097)
    ),
    "tail of the channels unwritten": half(channels(lambda c: c > 64), store=store_in_whole_tiles, at=(2, 65, 1, 5)),
    "padding in the variance": half(
        variance=lambda x, mean: total(np.square(padded(x, 4) - mean)) / x.shape[2], at=(2, 3, 1, 5)
    ),
    "chunks weighted alike": half(
        mean=lambda x: np.mean([average(each) for each in chunks(x, 8192)], axis=0), at=(2, 3, 1, 8193)
    ),
    "chunks merged without their means": half(variance=variance_within_chunks, at=(2, 3, 1, 16385)),
    "at most 1,024 channels of weights": half(
        weights=lambda w: widened(w)[np.arange(len(w)) % 1024, None], at=(2, 1025, 1, 5)
    ),
    "at most 32 images of statistics": half(mean=lambda x: average(x)[np.arange(len(x)) % 32], at=(33, 3, 1, 5)),
    "at most 64 channels in a volume": half(lambda x, *_: x.ndim == 5, store=stores(np.s_[:, :64]), at="volume-shapes"),
    "statistics of the batch": half(mean=lambda x: average(x).mean(axis=0, keepdims=True), at=(2, 3, 1, 5)),
    "planes taken to be square": half(planes=planes_as_squares, at=(2, 3, 7, 5)),
    "a warp's path is unbiased": half(plane(lambda n: n == 32), variance=unbiased, at=(2, 3, 1, 32)),
    "one pass if planes align": half(plane(lambda n: n % 1024 == 0), variance=one_pass, at=(2, 3, 1, 1024)),
    "half squares if channels align": half(channels(lambda c: c % 64 == 0), variance=half_squares, at=(2, 64, 1, 5)),
    "half epsilon if channels align": half(channels(lambda c: c % 32 == 0), inverse=half_epsilon, at=(2, 32, 1, 5)),
    "epsilon fixed if channels align": half(channels(lambda c: c % 32 == 0), inverse=fixed_epsilon, at=(2, 32, 1, 5)),
    "lanes swapped if both align": half(
        lambda x, *_: x.shape[1] % 32 == 0 and x[0, 0].size % 64 == 0, store=store_pairs_swapped, at=(2, 64, 1, 64)
    ),
    "vectors of channels must fill a block": half(
        channels(lambda c: c % 32 == 0 and c & (c - 1)), store=stores(np.s_[:, :-8]), at=(2, 96, 1, 5)
    ),
    "count in 16 bits": half(mean=lambda x: total(x) / (x.shape[2] & 0xFFFF), at=(1, 3, 1, 65537)),
    "plane found by a reciprocal": half(apply=plane_by_reciprocal, at=(2, 3, 1, 97)),
    "bfloat16: one pass if rows align": brain(
        lambda x, *_: x.shape[-1] % 128 == 0, variance=one_pass, at=(2, 3, 1, 128)
    ),
    "backward: sums over at most 16 images": backward(over_images=lambda sums: sums[:16].sum(axis=0), at=(17, 3, 1, 5)),
    "backward: tail not summed": backward(total=lambda terms: total(whole(terms, 4)), at=(2, 3, 1, 5)),
}

MEMORY = {
    "input's strides ignored": half(input=as_contiguous),
    "scale's stride ignored": half(scale=as_contiguous),
    "bias's stride ignored": half(bias=as_contiguous),
    "a volume's strides ignored": half(lambda x, *_: x.ndim == 5, input=as_contiguous, at="volume-shapes"),
    "images taken to be adjacent": half(input=packed_along(0)),
    "rows taken to be adjacent": half(input=packed_along(-2)),
    "dense taken for contiguous": half(input=memory.dense_as_contiguous),
    "one pass if channels are last": half(memory.is_channels_last, variance=one_pass),
    "input taken to be aligned": half(plane(lambda n: n % 8 == 0), input=aligned_to(16)),
    "input checked for 4-byte alignment only": half(lambda x, *_: x.ctypes.data % 4 == 0, input=aligned_to(16)),
    "scale taken to be aligned": half(channels(lambda c: c % 8 == 0), scale=aligned_to(16)),
    "planes taken to be aligned": half(planes=planes_from_even_offsets, at="values"),
    "offsets in 16 bits": half(input=memory.offsets_in(np.uint16), at="values"),
    "next plane masked by a product": half(mean=mean_masked_by_product, at="values"),
    "constant planes unwritten": half(store=store_unless_constant, at="values"),
    "weights cached": half(scale=memory.cached_by_shape(), at="values"),
    "input centred in place": half(afterwards=centre_in_place),
    "scale used as scratch": half(afterwards=lambda x, scale, bias: scale.fill(1)),
    "bias used as scratch": half(afterwards=lambda x, scale, bias: bias.fill(0)),
    "backward: gradient's broadcast ignored": backward(grad_output=memory.broadcast_as_contiguous),
    "backward: sums not cleared": backward(store_weights=memory.accumulate, at="values"),
    "backward: gradient used as scratch": backward(afterwards=lambda g, x: g.fill(0)),
}

ARITHMETIC = {
    "sum in half": half(mean=lambda x: half_total(x) / x.shape[2]),
    "mean in half": half(mean=lambda x: in_half(average(x))),
    "count in half": half(mean=lambda x: total(x) / in_half(min(x.shape[2], 65504))),
    "squares in half": half(variance=half_squares),
    "variance in half": half(variance=lambda x, mean: in_half(average(np.square(x - mean)))),
    "variance in one pass": half(variance=one_pass),
    "variance unbiased": half(variance=unbiased),
    "epsilon in half": half(inverse=half_epsilon),
    "epsilon outside the root": half(inverse=lambda variance, epsilon: 1 / (np.sqrt(variance) + epsilon)),
    "epsilon as a floor": half(inverse=lambda variance, epsilon: 1 / np.sqrt(np.maximum(variance, epsilon))),
    "epsilon fixed": half(inverse=fixed_epsilon),
    "root good to 14 bits": half(inverse=coarse_inverse),
    "rounded before the weights": half(apply=lambda x, mean, r, scale, bias: in_half((x - mean) * r) * scale + bias),
    "subnormal inputs flushed": half(input=flushed),
    "NaN read as zero": half(input=lambda x: np.where(np.isnan(x), 0, x)),
    "output flushed": half(narrow=lambda y, dtype: flushed(y.astype(dtype))),
    "output saturated": half(narrow=lambda y, dtype: y.clip(-65504, 65504).astype(dtype)),
    "bfloat16: output truncated": brain(narrow=truncated),
    "bfloat16: input by way of half": brain(input=in_half),
    "bfloat16: weights narrowed": brain(weights=lambda w: through(bfloat16, w)[:, None]),
    "backward: no term for the mean": backward(project=lambda g, z, mean_g, mean_gz: g - z * mean_gz),
    "backward: no term for the variance": backward(project=lambda g, z, mean_g, mean_gz: g - mean_g),
    "backward: normalised input saved in half": backward(normal=lambda x, mean, r: in_half((x - mean) * r)),
    "backward: sums in half": backward(total=half_total),
    "backward: variance in one pass": backward(forward=Norm(variance=one_pass)),
}

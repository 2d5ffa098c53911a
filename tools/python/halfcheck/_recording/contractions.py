"""Matrix products, convolutions and attention. Each is moved into the form of a batch of matrix products."""

import math
import string
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .moves import concatenate, reshape, viewed
from .pooling import Sizes, Windows, each_of
from .traced import FUNCTIONS, Recording, Traced, known_as, unsupported


def _moved(x: Traced, move: Callable[[Any], Any]) -> Traced:
    """A view that the user never sees, so that both may still be changed in place."""
    was_shared = x.is_shared
    view = viewed(x, move)
    x.is_shared, view.is_shared = was_shared, False
    return view


def _shaped(x: Traced, *shape: int) -> Traced:
    return _moved(x, lambda dense: dense.reshape(shape))


@known_as("matmul", "mm", "bmm", "mv")
def matmul(r: Recording, left: object, right: object) -> Traced:
    a, b = r.lift(left), r.lift(right)
    if r.formula.is_whole(a.node) and r.formula.is_whole(b.node) and "float" not in a.type_name + b.type_name:
        unsupported("a product of integer matrices")
    product = r.apply("matmul", _shaped(a, 1, -1) if a.ndim == 1 else a, _shaped(b, -1, 1) if b.ndim == 1 else b)
    *batches, rows, columns = product.shape
    return _shaped(product, *batches, *[rows] * (a.ndim > 1), *[columns] * (b.ndim > 1))


@known_as("linear")
def _linear(r: Recording, x: object, weight: object, bias: object = None) -> Any:
    product = matmul(r, x, _moved(r.lift(weight), np.transpose))
    return product if bias is None else product + bias


@known_as("addmm", "baddbmm", "addmv")
def _add_product(r: Recording, x: Any, a: Any, b: object, *, beta: float = 1, alpha: float = 1) -> Any:
    # The scale may round a factor or the product, and so may the gradients of either.
    product = matmul(r, a, b) if alpha == 1 else matmul(r, a * alpha, b) * 1.0
    return product if beta == 0 else product + (x if beta == 1 else x * beta)


Named = tuple[Traced, str]  # a letter for each axis


def _with_only(operand: Named, wanted: str) -> Traced:
    """Takes diagonals, sums the other axes, and puts the rest in that order."""
    x, own = operand
    summed = "".join(sorted(set(own) - set(wanted)))
    x = _moved(x, lambda dense: np.einsum(f"{own}->{wanted}{summed}", dense) if own else dense)
    return FUNCTIONS["sum"](x.recording, x, range(len(wanted), x.ndim)) if summed else x


def _pair(left: Named, right: Named, later: str) -> Named:
    """Contracts the letters that both have, unless they are needed later."""
    sizes = [dict(zip(letters, x.shape, strict=True)) for x, letters in (left, right)]
    shared = [letter for letter in sizes[0] if letter in sizes[1]]
    batch = "".join(letter for letter in shared if letter in later)
    summed = "".join(letter for letter in shared if letter not in later)
    if any(sizes[0][letter] != sizes[1][letter] for letter in summed):
        raise ValueError(f"the shapes {left[0].shape} and {right[0].shape} differ in an axis that is summed")
    rows, columns = ("".join(each for each in own if each in later and each not in shared) for own in sizes)

    def matrices(operand: Named, own: dict[str, int], *groups: str) -> Traced:
        extents = [math.prod(own[letter] for letter in group) for group in (*batch, *groups)]
        return _shaped(_with_only(operand, batch + "".join(groups)), *extents)

    a, b = matrices(left, sizes[0], rows, summed), matrices(right, sizes[1], summed, columns)
    product = matmul(a.recording, a, b)
    extents = [(sizes[0] | sizes[1])[letter] for letter in rows + columns]
    return _shaped(product, *product.shape[:-2], *extents), batch + rows + columns


@known_as("einsum")
def _einsum(r: Recording, equation: object, *given: Any, optimize: object = None) -> Traced:
    if not isinstance(equation, str):
        unsupported("einsum without an equation")
    operands = [r.lift(each) for each in (given[0] if isinstance(given[0], list | tuple) else given)]
    terms, has_result, result = equation.replace(" ", "").partition("->")
    if not has_result:
        result = "..." + "".join(sorted(each for each in terms if each.isalpha() and terms.count(each) == 1))
    spare = "".join(sorted(set(string.ascii_letters) - set(equation)))
    named, longest = [], 0
    for x, term in zip(operands, terms.split(","), strict=True):
        unnamed = x.ndim + 3 - len(term) if "..." in term else 0
        longest = max(longest, unnamed)
        named.append((x, term.replace("...", spare[:unnamed][::-1])))
    result = result.replace("...", spare[:longest][::-1])
    total = named[0]
    for k in range(1, len(named)):
        total = _pair(total, named[k], result + "".join(letters for _, letters in named[k + 1 :]))
    return _with_only(total, result)


@known_as("tensordot")
def _tensordot(r: Recording, left: object, right: object, axis: Any = 2, axes: Any = None) -> Traced:
    a, b, summed = r.lift(left), r.lift(right), axis if axes is None else axes
    pairs = (range(-summed, 0), range(summed)) if isinstance(summed, int) else map(np.atleast_1d, summed)
    first, second = string.ascii_lowercase[: a.ndim], list(string.ascii_uppercase[: b.ndim])
    for one, other in zip(*pairs, strict=True):
        second[other] = first[one]
    kept = "".join(each for each in (*first, *second) if (each in first) != (each in second))
    return _einsum(r, f"{first},{''.join(second)}->{kept}", a, b)


FUNCTIONS.update(
    dot=lambda r, a, b: _tensordot(r, a, b, (-1, -min(r.lift(b).ndim, 2))),
    inner=lambda r, a, b: _tensordot(r, a, b, (-1, -1)),
    outer=lambda r, a, b: reshape(r, r.lift(a), (-1, 1)) * reshape(r, r.lift(b), (1, -1)),
)


def _padded(x: Traced, ends: Sequence[tuple[int, int]]) -> Traced:
    """Along the last axes. A negative width cuts."""
    wide: Traced = FUNCTIONS["pad"](x.recording, x, [max(width, 0) for pair in ends[::-1] for width in pair])
    cuts = [slice(max(-before, 0), after if after < 0 else None) for before, after in ends]
    return _moved(wide, lambda dense: dense[(..., *cuts)])


def _correlated(x: Traced, w: Traced, bias: object, stride: Sizes, dilation: Sizes, groups: int) -> Any:
    """`x` is padded, and may lack the axis of the images. `w` is (outputs, inputs of a group, ...)."""
    r, rank = x.recording, w.ndim - 2
    if x.ndim - rank not in (1, 2) or x.shape[-rank - 1] != w.shape[1] * groups or w.shape[0] % groups != 0:
        raise ValueError(f"an input {x.shape} does not fit a weight {w.shape} in {groups} groups")
    windows = Windows(x.shape[-rank:], w.shape[2:], stride, 0, dilation, False)
    # (groups, images, places..., channels, taps...)
    rows = _moved(
        _shaped(x, -1, groups, w.shape[1], *x.shape[-rank:]),
        lambda dense: np.moveaxis(windows.of(dense), (0, 2), (1, 2 + rank)),
    )
    places = rows.shape[1 : 2 + rank]
    filters = _moved(_shaped(w, groups, w.shape[0] // groups, -1), lambda dense: dense.swapaxes(1, 2))
    product = _shaped(matmul(r, _shaped(rows, groups, math.prod(places), -1), filters), groups, *places, -1)
    maps = _shaped(
        _moved(product, lambda dense: np.moveaxis(dense, (0, -1), (1, 2))), *x.shape[: -rank - 1], -1, *places[1:]
    )
    return maps if bias is None else maps + _shaped(r.lift(bias), -1, *[1] * rank)


def _convolution(
    r: Recording,
    input: object,
    weight: object,
    bias: object = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Any:
    w = r.lift(weight)
    rank = w.ndim - 2
    if isinstance(padding, str):
        spans = [
            (size - 1) * gap * (padding == "same")
            for size, gap in zip(w.shape[2:], each_of(dilation, rank), strict=True)
        ]
        ends = [(span // 2, span - span // 2) for span in spans]
    else:
        ends = [(width, width) for width in each_of(padding, rank)]
    return _correlated(_padded(r.lift(input), ends), w, bias, stride, dilation, groups)


def _spread(x: Traced, axis: int, step: int) -> Traced:
    """With zeros after each element along a negative axis, so that they lie `step` apart."""
    r, before, after = x.recording, x.shape[:axis], x.shape[axis:][1:]
    apart = _shaped(x, *before, x.shape[axis], 1, *after)
    zeros = FUNCTIONS["expand"](r, r.lift(0), (*before, x.shape[axis], max(step - 1, 1), *after))
    return _shaped(concatenate(r, [apart, zeros], axis), *before, -1, *after) if step > 1 else x


def _transposed_convolution(
    r: Recording,
    input: object,
    weight: object,
    bias: object = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Any:
    x, w = r.lift(input), r.lift(weight)
    rank, ends = w.ndim - 2, []
    sizes = (each_of(each, rank) for each in (stride, padding, output_padding, dilation))
    for axis, step, width, more, gap in zip(range(-rank, 0), *sizes, strict=True):
        x = _spread(x, axis, step)
        before = (w.shape[axis] - 1) * gap - width
        ends.append((before, before + more - (step - 1)))
    flipped = _moved(
        _shaped(w, groups, -1, *w.shape[1:]), lambda dense: np.flip(dense.swapaxes(1, 2), tuple(range(-rank, 0)))
    )
    return _correlated(_padded(x, ends), _shaped(flipped, -1, *flipped.shape[2:]), bias, 1, dilation, groups)


for _rank in (1, 2, 3):
    FUNCTIONS.update({f"conv{_rank}d": _convolution, f"conv_transpose{_rank}d": _transposed_convolution})


@known_as("scaled_dot_product_attention")
def _attention(
    r: Recording,
    query: object,
    key: object,
    value: object,
    attn_mask: object = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Traced:
    if dropout_p != 0:
        unsupported("dropout")
    x = [r.lift(each) for each in (query, key, value, attn_mask) if each is not None]
    factor = x[0].shape[-1] ** -0.5 if scale is None else scale
    traits = [x[2].type_name, *["causal"] * is_causal, *["mask_adds"] * (x[-1].type_name != "bool")]
    return Traced(r, r.apply("attention", *x, number=factor, traits=traits).node, x[0].type_name)

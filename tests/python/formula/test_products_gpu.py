"""Matrix products and attention on a GPU: the libraries' kernels, one in Triton, and tensors that take many slabs."""

import functools

import pytest
from test_torch_formulas import F, torch

from halfcheck import assert_passes, judge, sweep

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
if not torch.cuda.is_available():
    pytest.skip("PyTorch finds no GPU", allow_module_level=True)


@triton.jit(do_not_specialize=["rows", "depth", "columns"])
def product_tile(a, b, out, rows, depth, columns, sum_in: tl.constexpr):
    across = tl.cdiv(columns, 64)
    i = (tl.program_id(0) // across * 64 + tl.arange(0, 64))[:, None].to(tl.int64)
    j = (tl.program_id(0) % across * 64 + tl.arange(0, 64))[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for first in range(0, depth, 32):
        k = first + tl.arange(0, 32)
        left = tl.load(a + i * depth + k[None, :], (i < rows) & (k[None, :] < depth), 0)
        right = tl.load(b + k[:, None] * columns + j, (k[:, None] < depth) & (j < columns), 0)
        total = tl.dot(left, right, total).to(sum_in).to(tl.float32)
    tl.store(out + i * columns + j, total, (i < rows) & (j < columns))


def matmul(a, b, sum_in=tl.float32):
    out = a.new_empty(len(a), b.shape[1])
    product_tile[(triton.cdiv(len(a), 64) * triton.cdiv(b.shape[1], 64),)](a, b, out, *a.shape, b.shape[1], sum_in)
    return out


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_triton_matmul_passes_unless_its_accumulator_is_narrow(dtype):
    options = {"framework": "torch", "dtype": dtype, "level": "quick", "views": False}
    assert_passes(sweep("matmul", matmul, **options))
    report = sweep("matmul", functools.partial(matmul, sum_in=getattr(tl, dtype)), **options)
    assert f"an accumulator of the product that is held in {dtype}" in report.results[0].diagnosis


def attention(query, key, value):
    return F.scaled_dot_product_attention(query, key, value, is_causal=True)


def normal(*shape):
    return torch.randn(shape, device="cuda", generator=torch.Generator("cuda").manual_seed(sum(shape))).half()


@pytest.mark.parametrize("index", [0, 2**19 + 77, 3 * 5000 * 64 - 1])
def test_one_wrong_element_is_found_in_any_slab(index):
    arguments = normal(3, 1, 3, 5000, 64)
    output = attention(*arguments)
    assert_passes(judge(attention, *arguments, output=output, sum_depth=256))
    output.view(-1)[index] += 0.02
    report = judge(attention, *arguments, output=output, sum_depth=256)
    assert (report.mismatches, report.witnesses[0].index) == (1, index)


def test_gradients_in_slabs():
    leaves = [each.requires_grad_() for each in normal(3, 1, 1, 4200, 8).unbind()]
    given = normal(1, 1, 4200, 8)
    found = torch.autograd.grad(attention(*leaves), leaves, given)
    assert judge(attention, *leaves, grad_output=given, gradients=found, sum_depth=256).mismatches == 0
    found[0][0, 0, 4100, 3] += 0.05
    report = judge(attention, *leaves, grad_output=given, gradients=(found[0], None, None), sum_depth=256)
    assert (report.mismatches, report.witnesses[0].index) == (1, 4100 * 8 + 3)


def test_scores_of_64_gibibytes_are_judged_with_two_to_spare():
    arguments = normal(3, 1, 16, 16384, 128)
    output = attention(*arguments)
    assert_passes(judge(attention, *arguments[..., :64, :], output=output[..., :64, :]))  # which loads the kernels
    torch.cuda.empty_cache()
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - 2**31, dtype=torch.uint8, device="cuda")
    report = judge(attention, *arguments, output=output, sum_depth=1024)
    del ballast
    torch.cuda.empty_cache()
    assert (report.result.status, report.result.unjudged) == ("pass", 0)

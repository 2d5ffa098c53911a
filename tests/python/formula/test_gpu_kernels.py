"""Real kernels on a GPU, forward and backward: PyTorch's own, their compiled forms, and two in Triton."""

import pytest
from test_torch_formulas import IN_FLOAT, F, torch, widened

from halfcheck import assert_passes, sweep

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
if not torch.cuda.is_available():
    pytest.skip("PyTorch finds no GPU", allow_module_level=True)

BLOCK = tl.constexpr(1024)


@triton.jit
def block_of(row, first, columns, other):
    lanes = first + tl.arange(0, BLOCK)
    return tl.load(row + lanes, lanes < columns, other).to(tl.float32)


@triton.jit
def store_block(row, first, columns, values):
    lanes = first + tl.arange(0, BLOCK)
    tl.store(row + lanes, values, lanes < columns)


@triton.jit(do_not_specialize=["columns"])
def softmax_row(x, y, columns, guards: tl.constexpr):
    start = tl.program_id(0).to(tl.int64) * columns
    top, total = -float("inf"), 0.0
    for first in range(0, columns, BLOCK):
        block = block_of(x + start, first, columns, -float("inf"))
        raised = tl.maximum(top, tl.max(block))
        shift = tl.where(raised == -float("inf"), 0.0, raised) if guards else raised
        total = total * tl.exp(top - shift) + tl.sum(tl.exp(block - shift))
        top = raised
    for first in range(0, columns, BLOCK):
        store_block(y + start, first, columns, tl.exp(block_of(x + start, first, columns, 0) - top) / total)


@triton.jit(do_not_specialize=["columns"])
def softmax_gradient_row(dy, y, dx, columns):
    start = tl.program_id(0).to(tl.int64) * columns
    total = 0.0
    for first in range(0, columns, BLOCK):
        total += tl.sum(block_of(dy + start, first, columns, 0) * block_of(y + start, first, columns, 0))
    for first in range(0, columns, BLOCK):
        centred = block_of(dy + start, first, columns, 0) - total
        store_block(dx + start, first, columns, centred * block_of(y + start, first, columns, 0))


@triton.jit
def reciprocal_rms(row, columns, epsilon, squares_in: tl.constexpr):
    total = 0.0
    for first in range(0, columns, BLOCK):
        block = block_of(row, first, columns, 0)
        total += tl.sum((block * block).to(squares_in).to(tl.float32))
    return tl.rsqrt(total / columns + epsilon)


@triton.jit(do_not_specialize=["columns"])
def rms_row(x, w, y, columns, epsilon, squares_in: tl.constexpr):
    start = tl.program_id(0).to(tl.int64) * columns
    factor = reciprocal_rms(x + start, columns, epsilon, squares_in)
    for first in range(0, columns, BLOCK):
        scaled = block_of(x + start, first, columns, 0) * factor
        store_block(y + start, first, columns, scaled * block_of(w, first, columns, 0))


@triton.jit(do_not_specialize=["columns"])
def rms_gradient_row(dy, x, w, dx, dw_terms, columns, epsilon):
    start = tl.program_id(0).to(tl.int64) * columns
    factor = reciprocal_rms(x + start, columns, epsilon, tl.float32)
    total = 0.0
    for first in range(0, columns, BLOCK):
        scaled = block_of(x + start, first, columns, 0) * factor
        total += tl.sum(block_of(dy + start, first, columns, 0) * block_of(w, first, columns, 0) * scaled)
    for first in range(0, columns, BLOCK):
        scaled = block_of(x + start, first, columns, 0) * factor
        given = block_of(dy + start, first, columns, 0)
        store_block(
            dx + start, first, columns, (given * block_of(w, first, columns, 0) - scaled * total / columns) * factor
        )
        store_block(dw_terms + start, first, columns, given * scaled)


def softmax(x, guards=True):
    y = torch.empty_like(x)
    softmax_row[(len(x),)](x, y, x.shape[1], guards)
    return y


def softmax_backward(dy, x):
    dx = torch.empty_like(x)
    softmax_gradient_row[(len(x),)](dy, softmax(x), dx, x.shape[1])
    return dx


def rms_norm(x, w, epsilon=1e-5, squares_in=tl.float32):
    y = torch.empty_like(x)
    rms_row[(len(x),)](x, w, y, x.shape[1], epsilon, squares_in)
    return y


def rms_norm_backward(dy, x, w, epsilon=1e-5):
    dx, dw_terms = torch.empty_like(x), torch.empty_like(x, dtype=torch.float32)
    rms_gradient_row[(len(x),)](dy, x, w, dx, dw_terms, x.shape[1], epsilon)
    return dx, dw_terms.sum(0).to(w.dtype)


def plain_rms_norm(x, w):
    return x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-5) * w


@pytest.fixture(params=["float16", "bfloat16"])
def dtype(request):
    return request.param


def examples(dtype):
    x = torch.randn(8, 768, device="cuda", dtype=getattr(torch, dtype))
    return x, x[0].clone()


def test_triton_kernels_pass(dtype):
    x, w = examples(dtype)
    options = {"views": False, "level": "quick"}
    assert_passes(sweep(lambda x: F.softmax(x, -1), softmax, like=(x,), backward=softmax_backward, **options))
    assert_passes(sweep(plain_rms_norm, rms_norm, like=(x, w), backward=rms_norm_backward, **options))
    assert_passes(sweep("rms_norm", rms_norm, backward=rms_norm_backward, framework="torch", dtype=dtype, **options))


def test_faulty_triton_kernels_fail():
    x, w = examples("float16")
    options = {"views": False, "level": "quick"}
    assert not sweep(lambda x: F.softmax(x, -1), lambda x: softmax(x, guards=False), like=(x,), **options)
    report = sweep(plain_rms_norm, lambda x, w: rms_norm(x, w, squares_in=tl.float16), like=(x, w), **options)
    assert "matches rounding `x * x`" in report.results[0].diagnosis


# docs/pytorch.md has the deviations of the others, and that of RMS norm beside an infinity.
@pytest.mark.parametrize(
    ("name", "dtype"), [("log_softmax", "bfloat16"), ("rms_norm", "bfloat16"), ("layer_norm", "float16")]
)
def test_pytorchs_kernels_pass(name, dtype):
    options = {"framework": "torch", "dtype": dtype, "level": "quick", "finite": name == "rms_norm"}
    options |= {"backward": name != "layer_norm"}
    assert_passes(sweep(name, IN_FLOAT[name], **options))


@pytest.mark.parametrize("name", ["cross_entropy", "swiglu"])
def test_a_compiled_kernel_passes(name, dtype):
    torch.compiler.reset()
    kernel = torch.compile(widened(IN_FLOAT[name]), dynamic=True)
    options = {"shapes": [(64, 4096), (37, 1001)], "views": False, "backward": True}
    assert_passes(sweep(name, kernel, framework="torch", dtype=dtype, **options))

"""`judge` on a GPU, held against `judge` on the host."""

import numpy as np
import pytest
from formulas import CASES, half, in_float32, mean, rms_norm, softmax
from test_recorded_formulas import VERDICTS, verdicts_of
from test_torch_formulas import FUNCTIONS, F, X, Y, torch

from halfcheck import assert_passes, judge, sweep

if not torch.cuda.is_available():
    pytest.skip("PyTorch finds no GPU", allow_module_level=True)


def on_gpu(value):
    if isinstance(value, list | tuple):
        return type(value)(map(on_gpu, value))
    if isinstance(value, np.ndarray):
        is_bfloat = value.dtype.name == "bfloat16"
        return (
            torch.from_numpy(value.astype("float32")).bfloat16() if is_bfloat else torch.tensor(value.copy())
        ).cuda()
    return value.cuda() if torch.is_tensor(value) else value


def judged_alike(operation, *arguments, **options):
    host = judge(operation, *arguments, **options).result
    report = judge(operation, *on_gpu(arguments), **{key: on_gpu(value) for key, value in options.items()})
    device = report.result
    assert "/cuda/" in device.id and "/cuda/" not in host.id
    for field in ("status", "cases", "mismatches", "unjudged", "not_finite", "pinned", "digest", "diagnosis"):
        assert getattr(device, field) == getattr(host, field), field
    assert [each.index for each in device.witnesses] == [each.index for each in host.witnesses]
    assert device.max_bound_used == pytest.approx(host.max_bound_used, rel=1e-4, abs=1e-6)
    return report


@pytest.mark.parametrize("accuracy", ["float32", "stepwise"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_step_forward_and_backward(function, accuracy):
    leaves = [each.double().requires_grad_() for each in (X, Y)]
    output = function(*leaves)
    given = torch.randn(output.shape).bfloat16()
    found = torch.autograd.grad(output, leaves, given.double(), materialize_grads=True)
    for factor in (1, 1.25) if accuracy == "float32" else (1,):
        options = {"accuracy": accuracy, "output": (output.detach() * factor).bfloat16()}
        assert (judged_alike(function, X, Y, **options).mismatches == 0) == (factor == 1)
        options = {"accuracy": accuracy, "grad_output": given, "gradients": [(each * factor).float() for each in found]}
        assert (judged_alike(function, X, Y, **options).mismatches == 0) == (factor == 1)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.like])
def test_every_pattern_with_right_and_faulty_kernels(name):
    case = CASES[name]
    patterns = np.arange(2**16, dtype=np.uint16).view(np.float16)
    random = np.random.default_rng(1)
    for _ in range(3):
        first = case.like[0].copy()
        first[::2] = random.choice(patterns, first[::2].shape)
        for kernel in (case.right, *case.faulty.values()):
            with np.errstate(all="ignore"):
                output = in_float32(kernel)(first, *case.like[1:])
            judged_alike(case.operation, first, *case.like[1:], output=output)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.like])
def test_the_failing_case_of_each_built_in_formula(name):
    kernel = in_float32(list(CASES[name].faulty.values())[0])
    case = sweep(name, kernel, framework="numpy", level="quick").failing_case
    assert not judged_alike(name, **case)


@pytest.mark.parametrize("name", VERDICTS)
def test_every_recorded_verdict(name):
    for key, operation, given, fails in verdicts_of(name):
        assert (judged_alike(operation, **given).mismatches != 0) == fails, key


@pytest.mark.parametrize("columns", [1, 31, 32, 33, 2047, 2048, 2049, 70001])
def test_rows_of_any_length(columns):
    x = np.random.default_rng(1).normal(size=(37, columns)).astype(np.float16)
    x[3, -1], x[5, 0], x[7, 1:] = 40, np.nan, -np.inf
    for reference in (softmax, lambda x: x - mean(x), lambda x: x.sum(0) + x.max(), lambda x: np.cumsum(x, -1)):
        with np.errstate(all="ignore"):
            assert judged_alike(reference, x, output=in_float32(reference)(x)).mismatches == 0


def test_the_step_at_fault_is_named():
    x, w = (each.half().numpy() for each in (X[:, :16], Y[0, :16]))
    x = np.concatenate([x * scale for scale in (1, 0.003, 5)] * 8)
    output = in_float32(lambda x, w: rms_norm(x, w, squares=lambda x: half(x * x)))(x, w)
    assert "matches rounding" in judged_alike(lambda x, w: rms_norm(x, w), x, w, output=output).diagnosis


@pytest.mark.parametrize("index", [0, 1, 2**15 - 1, 2**15, 2**26 + 12345, 2**27 - 1])
def test_one_wrong_element_is_found_in_a_large_tensor(index):
    x = torch.randn(4096, 32768, device="cuda").bfloat16()
    output = torch.softmax(x, -1)
    output.view(-1).view(torch.int16)[index] += 2
    report = judge(lambda x: F.softmax(x, -1), x, output=output)
    assert (report.mismatches, report.witnesses[0].index) == (1, index)


def test_views_and_results_that_a_stream_is_still_writing():
    x = torch.randn(512, 256, device="cuda").half()
    assert_passes(judge(lambda x: x * x, x.t()[1:], output=(x * x).t()[1:]))
    with torch.cuda.stream(torch.cuda.Stream()):
        output = torch.zeros_like(x)
        torch.cuda._sleep(200_000_000)
        assert_passes(judge(lambda x: x * x, x, output=torch.mul(x, x, out=output)))


@pytest.mark.parametrize(("rows", "depth", "columns"), [(1, 1, 1), (64, 16, 64), (65, 17, 63), (130, 1000, 200)])
def test_products_of_any_shape(rows, depth, columns):
    a, b = torch.randn(3, rows, depth).half(), torch.randn(3, depth, columns).half()
    a[1, 0, 0], b[2, -1, -1], a[0] = torch.inf, torch.nan, a[0].round()
    b[0] = b[0].round()
    assert judged_alike("matmul", a=a, b=b, output=a.float() @ b.float()).mismatches == 0
    assert judged_alike("matmul", a=a, b=b, output=a.float() @ b.float() + 0.25).mismatches != 0

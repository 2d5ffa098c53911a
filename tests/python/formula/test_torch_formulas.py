"""References that are written for PyTorch."""

import numpy as np
import pytest

from halfcheck import assert_passes, judge, sweep

torch = pytest.importorskip("torch")
F = torch.nn.functional
torch.manual_seed(1)
X, Y = torch.randn(2, 6, 96).bfloat16()
TARGET = torch.tensor([3, -100, 95, 0, 7, 7])
KEPT = torch.rand(8, 12) < 0.8
ATTEND = F.scaled_dot_product_attention


def changed_in_place(x, y):
    x.mul_(0.9).addcmul_(y, y, value=0.1).add_(y, alpha=2)
    F.relu(x, inplace=True)
    return x


FUNCTIONS = [
    lambda x, y: np.sqrt(2.0) * x.var(-1) * np.pi,
    lambda x, y: changed_in_place(x * 2, y),
    lambda x, y: F.softmax(x, dim=0) + torch.log_softmax(y, -1),
    lambda x, y: F.layer_norm(x, (96,), y[0], y[1]) * F.rms_norm(y, [96], eps=1e-6),
    lambda x, y: F.group_norm(x.view(2, 6, 48), 3, y[:, 0], y[:, 1]),
    lambda x, y: F.silu(x) * F.gelu(y) + F.gelu(x, approximate="tanh") + F.leaky_relu(y) + F.softplus(x),
    lambda x, y: x.pow(2).mean(-1, keepdim=True).add(1e-6).rsqrt() * y.transpose(0, 1).t(),
    lambda x, y: x.var(1) + y.std(dim=1, unbiased=False) + x.max(1).values + y.min(dim=1)[0] + x.logsumexp(1),
    lambda x, y: torch.cat([-x.chunk(2, -1)[1], y.split(48, dim=-1)[0]], dim=-1).flatten().cumsum(0)[:30],
    lambda x, y: x.masked_fill(y < 0, 2.0).clamp(min=-1).where(y != 0, 1 - y) + torch.max(x, y),
    lambda x, y: F.cross_entropy(x, TARGET, reduction="none") + F.cross_entropy(y, TARGET),
    lambda x, y: (F.normalize(x, dim=-1).gather(1, TARGET.abs()[:, None] % 96).expand(-1, 3) + F.pad(y, (1, 2))[:, :3]),
    lambda x, y: torch.arange(96.0) / (1 + x.unsqueeze(0).permute(1, 0, 2).squeeze(1).abs()) - torch.ones(96) * y,
    lambda x, y: F.max_pool2d(x.view(2, 12, 24), 3, 2, 1, ceil_mode=True)
    + F.avg_pool2d(y.view(2, 12, 24), 3, 2, 1, True, False),
    lambda x, y: F.avg_pool1d(x, 5, 4, 2) + F.adaptive_avg_pool1d(y, 24) * F.max_pool1d(y, 2, 4, dilation=3),
    lambda x, y: x * (x * y).detach().tanh() + torch.sigmoid(y).sqrt(),
    lambda x, y: F.gelu(F.linear(x, y, y[:, 0]) / 8) @ y[:, :5] + x[0] @ y.mT[:, :5] - torch.dot(x[1], y[1]) / 8,
    lambda x, y: x.view(2, 1, 18, 16) @ y.view(3, 16, 12) + torch.addmm(y[0, :12], x.view(18, 32), y[:4].view(32, 12)),
    lambda x, y: torch.baddbmm(x[:, None, :8], x.view(6, 8, 12), y.view(6, 12, 8), beta=0.3, alpha=0.7),
    lambda x, y: torch.einsum("...qd,...kd,k->...kq", x.view(2, 3, 8, 12), y.view(2, 3, 8, 12), x[0, :8]),
    lambda x, y: torch.einsum("iij,jk", [x.view(6, 6, 16), y.view(16, 36)]) + torch.einsum("ab,bc->", x, y.T) / 64,
    lambda x, y: torch.tensordot(x.view(6, 8, 12), y.view(12, 8, 6), ([1, 2], [1, 0])) + x[0, :6].outer(y[:, 0]),
    lambda x, y: F.conv1d(x, y[:4, :15].reshape(4, 3, 5), y[5, :4], stride=2, padding=3, dilation=2, groups=2),
    lambda x, y: F.conv2d(x.view(2, 3, 8, 12), y[:, :18].reshape(6, 3, 2, 3), padding="same", dilation=(1, 2)),
    lambda x, y: F.conv3d(x.view(1, 6, 4, 4, 6), y[:, :12].reshape(6, 1, 2, 3, 2), None, (1, 2, 3), 1, groups=6),
    lambda x, y: F.conv_transpose1d(x, y[:, :6].reshape(6, 2, 3), y[0, :6], 3, 4, 2, 3),
    lambda x, y: F.conv_transpose2d(x.view(2, 6, 6, 8), y[:, :24].reshape(6, 4, 2, 3), stride=(2, 1), dilation=2),
    lambda x, y: ATTEND(*(each.view(2, 3, 8, 12).double() for each in (x, y, x * y)), is_causal=True),
    lambda x, y: ATTEND(x.view(6, 8, 12).double(), *y.double().view(2, 2, 12, 12), KEPT, scale=2, enable_gqa=True),
    lambda x, y: ATTEND(x.view(48, 12).double(), y.view(48, 12)[:9].double(), x[:, :9].t().double(), y[0, :9].double()),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_recording_is_what_pytorch_computes(function):
    output = function(X.double(), Y.double()).float()
    assert judge(function, X, Y, output=output).mismatches == 0
    assert judge(function, X, Y, output=output + 0.05).mismatches > 0.95 * output.numel()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_gradient_is_what_autograd_computes(function):
    leaves = [each.double().requires_grad_() for each in (X, Y)]
    output = function(*leaves)
    given = torch.randn(output.shape)
    found = [each.float() for each in torch.autograd.grad(output, leaves, given.double(), materialize_grads=True)]
    assert judge(function, X, Y, grad_output=given, gradients=found).mismatches == 0
    off = [each + 0.05 for each in found]
    assert judge(function, X, Y, grad_output=given, gradients=off).mismatches > 1.9 * X.numel()


def test_a_step_that_autograd_does_not_see_is_refused():
    def partly(x):
        with torch.no_grad():
            factor = x.abs()
        return x * factor

    with pytest.raises(NotImplementedError, match="under no_grad"):
        judge(partly, X, grad_output=Y, gradients=X)


def test_only_the_examples_that_require_gradients_get_them():
    def kernel(x, y):
        return (x.float() * y.float().sin()).to(x.dtype)

    options = {"like": (X.clone().requires_grad_(), Y), "backward": True, "filter": "*/backward"}
    report = sweep(lambda x, y: x * y.sin(), kernel, **options)
    assert report and report.result.contract.rules.endswith("; grad_x")


def test_a_numpy_reference_keeps_its_conventions_beside_tensors():
    def reference(x):
        return np.exp(x - x.max(-1, keepdims=True)) * x.var(-1, keepdims=True)

    assert_passes(judge(reference, X, output=reference(X.double().numpy()).astype("float32")))


def test_a_branch_on_what_kind_of_tensor_it_is_raises():
    for reference in (
        lambda x: x + torch.is_tensor(x),
        lambda x: x + isinstance(x, torch.Tensor),
        lambda x: -x if x.is_cuda else x,
    ):
        with pytest.raises(NotImplementedError):
            judge(reference, X, output=X)


def test_an_ignored_index_is_met():
    def losses(x, target):
        return F.cross_entropy(x.float(), target, reduction="none")

    options = {"like": (X, TARGET), "shapes": [((8, 64), (8,))]}
    assert_passes(sweep(losses, losses, **options))
    assert not sweep(losses, lambda x, target: losses(x, target.clamp(min=0)), **options)


class Norm(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(Y[0].clone())

    def forward(self, hidden):
        wide = hidden.to(torch.float32)
        wide = wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
        return self.weight * wide.to(hidden.dtype)


def test_a_module_is_a_reference():
    module = Norm()
    options = {"like": (X,), "level": "quick"}
    assert_passes(sweep(module, module, **options))
    assert_passes(
        sweep(module, lambda x: F.rms_norm(x.float(), (96,), module.weight.float(), 1e-6).to(x.dtype), **options)
    )
    assert not sweep(module, lambda x: F.rms_norm(x.float(), (96,), module.weight.float(), 1e-5).to(x.dtype), **options)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_its_own_kernels_meet_the_built_in_formulas(dtype):
    options = {"dtype": dtype, "level": "quick", "device": "cpu"}
    assert_passes(sweep("softmax", lambda x: torch.softmax(x, -1), **options))
    report = sweep("layer_norm", lambda x, w, b, eps: F.layer_norm(x, w.shape, w, b, eps), **options)
    # Its deviation in docs/pytorch.md: NaN where the square of the mean overflows.
    assert report.results[1] and report.mismatches == report.results[0].not_finite
    assert all(abs(float(witness.values.inputs[0])) >= 2**63 for witness in report.witnesses)


def widened(function):
    def kernel(*arguments):
        wide = [each.float() if torch.is_tensor(each) and each.is_floating_point() else each for each in arguments]
        return function(*wide).to(arguments[0].dtype)

    return kernel


IN_FLOAT = {
    "log_softmax": lambda x: torch.log_softmax(x, -1),
    "rms_norm": lambda x, w, eps: F.rms_norm(x, w.shape, w, eps),
    "layer_norm": lambda x, w, b, eps: F.layer_norm(x, w.shape, w, b, eps),
    "group_norm": F.group_norm,
    "cross_entropy": lambda x, target: F.cross_entropy(x, target, reduction="none"),
    "swiglu": lambda gate, up: F.silu(gate) * up,
}
BOTH_PASSES = {"framework": "torch", "device": "cpu", "level": "quick", "backward": True}


@pytest.mark.parametrize("name", IN_FLOAT)
def test_its_float_kernels_pass_forward_and_backward(name):
    # Its deviation in docs/pytorch.md: group norm's variance for channels last.
    assert_passes(sweep(name, widened(IN_FLOAT[name]), views=name != "group_norm", **BOTH_PASSES))


def test_torchvisions_roi_align_passes_but_for_its_first_cell():
    roi_align = pytest.importorskip("torchvision").ops.roi_align

    def mended(x, *rest):
        first = torch.zeros_like(x)
        first[..., 0, 0] = 1
        return torch.where(
            roi_align(first, *rest) > 0, roi_align(x, *rest), roi_align(x.masked_fill(first > 0, 0), *rest)
        )

    options = BOTH_PASSES | {"shapes": [(2, 8, 16, 32, 16, 3, 4)]}
    assert_passes(sweep("roi_align", widened(mended), **options))
    report = sweep("roi_align", widened(roi_align), **options)
    assert 0 < report.results[0].mismatches == report.results[0].not_finite


def test_the_scale_of_addmm_may_follow_the_product_in_either_pass():
    def kernel(c, a, b):
        return (1.7 * (a.float() @ b.float()) + c.float()).half()

    like = (torch.randn(24, 56).half(), torch.randn(24, 40).half(), torch.randn(40, 56).half())
    options = {"like": like, "backward": True, "level": "quick", "filter": "*backward"}
    assert_passes(sweep(lambda c, a, b: torch.addmm(c, a, b, alpha=1.7), kernel, **options))

"""PyTorch's two passes on a GPU, as `judge instance_norm` sees them: no false alarm, and one true one."""

import unittest
from importlib.util import find_spec
from itertools import product

from command import CommandTest

HAS_TORCH = find_spec("torch") and find_spec("numpy")
if HAS_TORCH:
    import numpy
    import torch

SHAPES = ((3, 5, 77), (2, 8, 64, 64), (1, 4, 17, 19, 21))
BACKWARD = ("grad-output", "grad-input", "grad-scale", "grad-bias")


def both_passes(shape, kind, weights, mean=0, slope=1):
    torch.manual_seed(1)
    x = (torch.randn(shape, device="cuda") + mean).to(kind).requires_grad_()
    scale, bias = (torch.randn(shape[1], device="cuda").to(weights).requires_grad_() for _ in range(2))
    y = torch.nn.functional.leaky_relu(torch.nn.functional.instance_norm(x, weight=scale, bias=bias), slope)
    dy = torch.randn_like(y) + 0.5
    y.backward(dy)
    tensors = {"input": x, "scale": scale, "bias": bias, "output": y}
    tensors |= dict(zip(BACKWARD, (dy, x.grad, scale.grad, bias.grad), strict=True))
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


@unittest.skipUnless(HAS_TORCH and torch.cuda.is_available(), "it needs PyTorch and a GPU")
class PyTorchOnDevice(CommandTest):
    def judge(self, arrays, slope=1, status=0):
        for name, array in arrays.items():
            numpy.save(self.folder / name, array)
        files = [f"--{name}={name}.npy" for name in arrays]
        report = self.report("judge", "instance_norm", "--epsilon=1e-5", f"--leaky-relu={slope}", *files, status=status)
        return report["results"][0]

    def test_with_float_weights_both_passes_are_inside_the_float32_bound(self):
        for shape, kind, (mean, slope) in product(SHAPES, (torch.half, torch.float), ((0, 1), (1, 0.125), (100, 1))):
            with self.subTest(shape=shape, kind=kind, mean=mean, slope=slope):
                self.judge(both_passes(shape, kind, torch.float, mean, slope), slope)

    def test_with_half_weights_the_backward_pass_rounds_partial_sums_to_half(self):
        for shape in SHAPES:
            with self.subTest(shape=shape):
                arrays = both_passes(shape, torch.half, torch.half)
                self.judge({name: array for name, array in arrays.items() if name not in BACKWARD})
                self.assertIn("partial sums of gradients", self.judge(arrays, status=1)["diagnosis"])

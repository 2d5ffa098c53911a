"""No false alarm on a real framework: PyTorch's two passes on a GPU, as `judge instance_norm` sees them."""

import unittest
from importlib.util import find_spec
from itertools import product

from command import CommandTest


@unittest.skipUnless(find_spec("torch") and find_spec("numpy"), "PyTorch is not installed")
class PyTorchOnDevice(CommandTest):
    def test_both_passes_are_inside_the_float32_bound(self) -> None:
        import numpy
        import torch

        if not torch.cuda.is_available():
            self.skipTest("PyTorch finds no GPU")
        torch.manual_seed(1)
        shapes = ((3, 5, 77), (2, 8, 64, 64), (1, 4, 17, 19, 21))
        types = ((torch.half, torch.half), (torch.half, torch.float), (torch.float, torch.float))
        for shape, (kind, weights), (mean, slope) in product(shapes, types, ((0, 1), (1, 0.125), (100, 1))):
            with self.subTest(shape=shape, kind=kind, weights=weights, mean=mean, slope=slope):
                x = (torch.randn(shape, device="cuda") + mean).to(kind).requires_grad_()
                scale, bias = (torch.randn(shape[1], device="cuda").to(weights).requires_grad_() for _ in range(2))
                y = torch.nn.functional.leaky_relu(torch.nn.functional.instance_norm(x, weight=scale, bias=bias), slope)
                dy = torch.randn_like(y) + 0.5
                y.backward(dy)
                tensors = {"input": x, "scale": scale, "bias": bias, "output": y, "grad-output": dy}
                tensors |= {"grad-input": x.grad, "grad-scale": scale.grad, "grad-bias": bias.grad}
                for name, tensor in tensors.items():
                    numpy.save(self.folder / name, tensor.detach().cpu().numpy())
                files = [f"--{name}={name}.npy" for name in tensors]
                self.run_command(
                    "judge", "instance_norm", "--device=cpu", "--epsilon=1e-5", f"--leaky-relu={slope}", *files
                )

"""An instance norm in Triton, with and without the faults of a launch."""

import pytest

from halfcheck import assert_passes, sweep

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
if not torch.cuda.is_available():
    pytest.skip("it needs a GPU", allow_module_level=True)


@triton.jit(do_not_specialize=["channels", "size", "summed"])
def one_plane(x, scale, bias, y, channels, size, summed, epsilon, block: tl.constexpr):
    plane = tl.program_id(0).to(tl.int64)
    lanes = tl.arange(0, block)
    x, y = x + plane * size + lanes, y + plane * size + lanes
    sums = tl.zeros([block], tl.float32)
    for first in range(0, summed, block):
        sums += tl.load(x + first, first + lanes < summed, 0).to(tl.float32)
    mean = tl.sum(sums) / size
    sums = tl.zeros([block], tl.float32)
    for first in range(0, size, block):
        inside = first + lanes < size
        centred = tl.where(inside, tl.load(x + first, inside, 0).to(tl.float32) - mean, 0)
        sums += centred * centred
    factor = tl.load(scale + plane % channels).to(tl.float32) / tl.sqrt(tl.sum(sums) / size + epsilon)
    offset = tl.load(bias + plane % channels).to(tl.float32)
    for first in range(0, size, block):
        inside = first + lanes < size
        tl.store(y + first, (tl.load(x + first, inside, 0).to(tl.float32) - mean) * factor + offset, inside)


def at_every_shape(grid=lambda planes: planes, summed=lambda size: size):
    def instance_norm(x, scale, bias, epsilon):
        y, size = torch.zeros_like(x), x[0, 0].numel()
        one_plane[(grid(x.numel() // size),)](x, scale, bias, y, x.shape[1], size, summed(size), epsilon, 1024)
        return y

    return sweep("instance_norm", instance_norm, framework="torch", level="quick", filter="*/shapes", views=False)


def test_a_right_kernel_passes():
    assert_passes(at_every_shape())


def test_a_capped_grid_is_named():
    diagnosis = at_every_shape(grid=lambda planes: min(planes, 65535)).diagnosis
    assert diagnosis.startswith("fails when images x channels is at least 65,536")


def test_a_sum_that_stops_after_four_blocks_is_found():
    assert not at_every_shape(summed=lambda size: min(size, 4096))

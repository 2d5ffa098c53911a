"""An instance norm in Triton, with and without the faults of a launch."""

import pytest

from halfcheck import assert_passes, sweep

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
if not torch.cuda.is_available():
    pytest.skip("it needs a GPU", allow_module_level=True)


@triton.jit(do_not_specialize=["channels", "size", "summed"])
def one_plane(x, scale, bias, y, channels, size, summed, epsilon, block: tl.constexpr, index: tl.constexpr):
    plane = tl.program_id(0).to(tl.int64)
    start = (plane * size).to(index)
    start = tl.where(start < 0, 0, start)  # so that an offset that wraps does not end the process's use of CUDA
    lanes = tl.arange(0, block)
    x, y = x + start + lanes, y + start + lanes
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


def at_every_shape(grid=lambda planes: planes, summed=lambda size: size, index=tl.int64, stream=None, **options):
    def instance_norm(x, scale, bias, epsilon):
        y, size = torch.zeros_like(x), x[0, 0].numel()
        launch = one_plane[(grid(x.numel() // size),)]
        with torch.cuda.stream(stream):
            launch(x, scale, bias, y, x.shape[1], size, summed(size), epsilon, 1024, index)
        return y

    options = {"framework": "torch", "level": "quick", "filter": "*/shapes", "views": False} | options
    return sweep("instance_norm", instance_norm, **options)


def test_a_right_kernel_passes():
    report = at_every_shape(level="deep")
    assert_passes(report)
    assert report.result.shapes.forms == "on a busy stream, past 2^31 elements"


def test_a_launch_on_the_default_stream_is_named():
    diagnosis = at_every_shape(stream=torch.cuda.default_stream()).diagnosis
    assert diagnosis == "fails when a side stream is still writing the arguments"


def test_an_offset_of_32_bits_is_named():
    assert at_every_shape(index=tl.int32, level="deep").diagnosis == "fails when a tensor has more than 2^31 elements"


def test_a_capped_grid_is_named():
    diagnosis = at_every_shape(grid=lambda planes: min(planes, 65535)).diagnosis
    assert diagnosis.startswith("fails when images * channels is at least 65,536")


def test_a_sum_that_stops_after_four_blocks_is_found():
    assert not at_every_shape(summed=lambda size: min(size, 4096))

import pytest
from framework_cases import GpuCases, audited
from torch_cases import TorchCases, torch

from halfcheck import assert_passes, sweep

if not torch.cuda.is_available():
    pytest.skip("PyTorch finds no GPU", allow_module_level=True)


class TestTorchOnGpu(TorchCases, GpuCases):
    pass


@pytest.mark.parametrize(
    "add",
    [torch.add, torch.Tensor.add_, lambda a, b: torch.cat([a[:1], a + b])[1:]],
    ids=["plain", "in place", "unaligned"],
)
def test_all_sums_have_the_digest_of_the_intrinsic(add):
    result = sweep("f16_add", add).result
    theirs = audited("f16_add/cuda/__hadd_rn")
    assert (result.status, result.region_digests, result.max_ulp) == ("pass", theirs.region_digests, theirs.max_ulp)


@pytest.mark.parametrize("index", [0, 1, 86, 87, 2**22 - 1, 2**22, 2**27 - 1, 2**27, 2**31 + 12345, 2**32 - 1])
def test_one_wrong_bit_is_found_at_the_edges_of_slabs(index):
    def corrupted(a):
        result = a.half()
        hit = a.view(torch.int32) == (index + 2**31) % 2**32 - 2**31
        return result.masked_fill_(hit, 3)

    report = sweep("f32_to_f16", corrupted)
    assert (report.mismatches, report.witnesses[0].index) == (1, index)


@pytest.mark.parametrize(("operation", "level"), [("f16_sub", "full"), ("f16_sub", "quick")])
def test_the_callers_stream_is_used_and_waited_for(operation, level):
    side = torch.cuda.Stream()

    def late(a, b):
        assert torch.cuda.current_stream() == side
        result = torch.zeros_like(a)
        torch.cuda._sleep(5_000_000)
        return torch.sub(a, b, out=result)

    with torch.cuda.stream(side):
        assert_passes(sweep(operation, late, level=level))


def test_operands_outlive_a_sweep_that_raises():
    kept = []

    def raising(a, b):
        if len(a) > 2**22:
            kept.append(b)
            raise KeyboardInterrupt
        return torch.add(a, b)

    with pytest.raises(KeyboardInterrupt):
        sweep("f16_add", raising)
    assert_passes(sweep("f16_mul", torch.mul))
    assert kept[0][:65536].view(torch.uint16).tolist() == list(range(65536))


def test_its_instance_norm_is_spared_the_misaligned_start_that_it_faults_on():
    def instance_norm(x, scale, bias, epsilon):
        return torch.nn.functional.instance_norm(x, weight=scale, bias=bias, eps=epsilon)

    report = sweep("instance_norm", instance_norm, weights_dtype="float32", shapes=[(2, 64, 16, 16)])
    assert report and "misaligned starts" in report.result.shapes.not_tried


def test_a_gpu_that_is_not_there_is_named():
    with pytest.raises(ValueError, match="unknown device 'cuda:99'"):
        sweep("f16_neg", torch.neg, device="cuda:99")

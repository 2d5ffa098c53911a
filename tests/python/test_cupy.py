import pytest
from framework_cases import GpuCases

from halfcheck import assert_passes, sweep

cupy = pytest.importorskip("cupy")
if not cupy.cuda.is_available():
    pytest.skip("CuPy finds no GPU", allow_module_level=True)


class TestCuPy(GpuCases):
    name = "cupy"
    module = cupy
    bfloat_subnormals = "flush"  # it compiles with -ftz=true

    def cast(self, array, dtype):
        return array.astype(dtype)


def test_the_callers_stream_is_waited_for():
    source = 'extern "C" __global__ void spin() { for (long long t = clock64(); clock64() - t < 5000000;) {} }'
    spin = cupy.RawKernel(source, "spin")

    def late(a, b):
        result = cupy.zeros_like(a)
        spin((1,), (1,), ())
        return cupy.subtract(a, b, out=result)

    with cupy.cuda.Stream(non_blocking=True):
        assert_passes(sweep("f16_sub", late))


def test_a_result_in_managed_memory_is_taken():
    def negate(a):
        with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
            return (a.view("uint16") ^ 0x8000).view("float16")

    assert_passes(sweep("f16_neg", negate, framework="cupy"))

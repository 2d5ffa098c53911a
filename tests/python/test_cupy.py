import ctypes

import pytest
from framework_cases import GpuCases

from halfcheck import assert_passes, sweep
from halfcheck._frameworks import _CuPy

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


def test_a_result_that_dlpack_calls_managed_memory_is_taken(monkeypatch):
    # Only the label is changed: a real managed allocation can stall a GPU that is shared or sandboxed.
    managed, offset_of_device_type = 13, 8
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor_of = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
    export, relabelled = _CuPy.export, []

    def relabel(*arguments):
        capsule = export(*arguments)
        ctypes.c_int32.from_address(tensor_of(capsule, b"dltensor") + offset_of_device_type).value = managed
        relabelled.append(True)
        return capsule

    monkeypatch.setattr(_CuPy, "export", relabel)
    assert_passes(sweep("f16_neg", lambda a: (a.view("uint16") ^ 0x8000).view("float16"), framework="cupy"))
    assert relabelled


def test_a_kernel_must_use_the_current_stream():
    def doubled(x):
        return x + x

    def on_the_null_stream(x):
        with cupy.cuda.Stream.null:
            return x + x

    options = {"like": (cupy.ones((4, 64), "float16"),), "shapes": [((4, 64),)]}
    assert_passes(sweep(doubled, doubled, **options))
    assert "a side stream is still writing" in sweep(doubled, on_the_null_stream, **options).diagnosis

import pytest
from framework_cases import GpuCases
from test_jax import JaxCases, jax

if jax.default_backend() != "gpu":
    pytest.skip("JAX finds no GPU", allow_module_level=True)


class TestJaxOnGpu(JaxCases, GpuCases):
    pass

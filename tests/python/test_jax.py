import pytest
from framework_cases import FrameworkCases

from halfcheck import sweep

jax = pytest.importorskip("jax")


class JaxCases:
    name = "jax"
    module = jax.numpy

    def cast(self, array, dtype):
        return array.astype(dtype)

    def test_a_derived_backward_pass_is_judged(self):
        @jax.jit
        def norm(input, scale, bias, epsilon):
            x = input.astype("float32").reshape(*input.shape[:2], -1)
            y = (x - x.mean(2, keepdims=True)) / jax.numpy.sqrt(x.var(2, keepdims=True) + epsilon)
            return jax.lax.stop_gradient(y * scale[:, None] + bias[:, None]).reshape(input.shape).astype(input.dtype)

        options = {"backward": True, "level": "quick", "framework": None, "filter": ["*norm", "*/backward"]}
        forward, backward = self.sweep("instance_norm", norm, **options).results
        assert (forward.status, backward.status) == ("pass", "fail")
        assert backward.witnesses[0].values.got == "0"


class TestJax(JaxCases, FrameworkCases):
    device = "cpu"


def test_doubles_are_not_quietly_narrowed():
    with pytest.raises(TypeError, match="JAX turns float64 into float32"):
        sweep("f64_to_f16", jax.numpy.float16, framework="jax", device="cpu", level="quick")

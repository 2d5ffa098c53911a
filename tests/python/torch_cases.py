import pytest

from halfcheck import assert_passes

torch = pytest.importorskip("torch")


class TorchCases:
    name = "torch"
    module = torch

    def cast(self, array, dtype):
        return array.to(getattr(torch, dtype))

    def test_results_may_be_strided_lazy_or_tracked(self):
        assert_passes(self.sweep("f16_neg", lambda a: (-a).repeat_interleave(2)[1::2]))
        assert_passes(self.sweep("f16_neg", torch._neg_view))
        assert_passes(self.sweep("f16_neg", lambda a: -a.requires_grad_()))

    def test_autograd_gives_the_backward_pass_even_without_grad_mode(self):
        def norm(input, scale, bias, epsilon):
            return torch.nn.functional.instance_norm(input, weight=scale, bias=bias, eps=epsilon)

        options = {"weights_dtype": torch.float, "backward": True, "level": "quick", "filter": "*/backward"}
        with torch.no_grad():
            assert_passes(self.sweep("instance_norm", norm, **options))
        off = self.sweep("instance_norm", lambda x, *others: norm(2 * x - x.detach(), *others), **options)
        assert off.result.status == "fail"
        cut = self.sweep("instance_norm", lambda x, g, b, epsilon: norm(x, g, b.detach(), epsilon), **options)
        assert cut.result.status == "fail"

    def test_eager_pytorch_never_stands_in_for_compiled_code(self):
        def wrong_backend(graph, examples):
            return lambda *arguments: [result + 1 for result in graph(*arguments)]

        def broken_backend(graph, examples):
            raise ZeroDivisionError

        def negate(a):
            return -a

        def warmed_up(**options):
            torch.compiler.reset()
            compiled = torch.compile(negate, **options)
            for size in range(2, 14):
                compiled(torch.zeros(size))
            return compiled

        assert_passes(self.sweep("f16_neg", warmed_up(backend="eager", dynamic=True)))
        with pytest.raises(RuntimeError, match="limit of recompilations"):
            self.sweep("f16_neg", warmed_up(backend="eager", dynamic=False))
        exhausted = warmed_up(backend=wrong_backend, dynamic=False)
        with torch._dynamo.config.patch(recompile_limit=256):
            assert self.sweep("f16_neg", exhausted).status == "fail"
        with torch._dynamo.config.patch(suppress_errors=True), pytest.raises(Exception, match="ZeroDivisionError"):
            self.sweep("f16_neg", warmed_up(backend=broken_backend))
        assert not torch._dynamo.config.fail_on_recompile_limit_hit

    def test_torchvision_is_taken_as_it_is(self):
        roi_pool = pytest.importorskip("torchvision").ops.roi_pool
        options = {"filter": "*/sizes", "level": "quick", "framework": None}
        assert_passes(self.sweep("roi_pool", roi_pool, preset="torchvision", **options))
        assert "29 wide in 7" in self.sweep("roi_pool", roi_pool, **options).result.notes[0]

    def test_an_earlier_scale_does_not_answer_for_an_unwritten_output(self):
        pytest.importorskip("torchvision")

        def skipping(input, rois, size, scale):
            output = input.new_empty((len(rois), input.shape[1], *size))
            if scale != 1.5009765625:
                output.copy_(torch.ops.torchvision.roi_pool(input, rois, scale, *size)[0])
            return output

        report = self.sweep("roi_pool", skipping, preset="torchvision", filter="*/scales")
        assert (report.mismatches, report.diagnosis) == (8, "leaves 8 outputs unwritten")

    def test_a_new_result_never_holds_an_earlier_one(self):
        def negate(a):
            result = torch.empty_like(a)
            fresh.append(bool((result.view(torch.uint8) == 0xA5).all() | (result.view(torch.uint8) == 0x5A).all()))
            return torch.neg(a, out=result)

        fresh = []
        assert_passes(self.sweep("f16_neg", negate))
        assert len(fresh) > 2048
        assert all(fresh)

"""`equiv`, baselines and error maps."""

import html
import sys
import time
import types

import numpy as np
import pytest

import halfcheck

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
X = np.ones((3, 40), np.float16)
SHAPES = {"shapes": [((3, 40),), ((64, 128),)], "like": (X,)}


def triple(x):
    return x * 3


def in_float(x):
    return (x.astype(np.float32) * 3).astype(np.float16)


def test_scalar_functions_need_not_be_right_to_be_the_same():
    def doubled(a):
        return np.add(a, a)

    same = halfcheck.equiv("f16_neg", doubled, lambda a: a * np.float16(2))
    assert (same.passed, same.cases, same.result.id) == (True, 65536, "f16_neg/cpu/numpy.doubled/equiv")
    changed = halfcheck.equiv("f16_neg", doubled, lambda a: np.where(a == 1.5, a, a + a))
    (witness,) = changed.witnesses
    assert (changed.mismatches, witness.inputs, witness.got, witness.want) == (1, ("0x3e00",), "0x4200", "0x3e00")


def test_kernels_that_are_both_right_may_differ():
    def softmax(x, total=np.sum):
        weights = np.exp(x.astype(np.float32) - x.max(-1, keepdims=True))
        return (weights / total(weights, -1)[..., None]).astype(np.float16)

    def in_order(x):
        return softmax(x, lambda weights, axis: np.cumsum(weights, axis)[..., -1])

    options = {"framework": "numpy", "shapes": [(64, 1000)], "views": False}
    assert halfcheck.sweep("softmax", in_order, **options)
    assert halfcheck.equiv("softmax", in_order, in_order, **options)
    report = halfcheck.equiv("softmax", softmax, in_order, **options)
    assert report.status == "fail"
    assert report.results[0].contract.rules == "the same bits as the other"
    assert report.witnesses[0].got != report.witnesses[0].want
    assert report.failing_case is None


@pytest.mark.parametrize("faulty_side", [0, 1])
def test_a_difference_at_one_shape_is_found_on_either_side(faulty_side):
    def skips_a_column(x):
        y = triple(x)
        if x.shape[1] == 128:
            y[5, 77] = 1234
        return y

    kernels = [triple, skips_a_column][:: 1 if faulty_side else -1]
    values, shapes = halfcheck.equiv(triple, *kernels, **SHAPES).results
    assert (values.status, shapes.status) == ("fail", "fail")
    assert shapes.witnesses[0].place.endswith("[5, 77]") and "[5, 77]" in values.witnesses[0].place


def test_the_other_is_held_to_its_arguments_and_its_refusals_are_listed():
    def clobbers(x):
        y = triple(x)
        x[...] = 0
        return y

    def is_picky(x):
        assert x.shape[0] == 3
        return triple(x)

    assert "the other writes to its argument x" in halfcheck.equiv(triple, triple, clobbers, **SHAPES).diagnosis
    assert (
        "the other: AssertionError" in halfcheck.equiv(triple, triple, is_picky, **SHAPES).results[1].shapes.refused[0]
    )


def test_gradients_are_compared():
    def report(backward):
        return halfcheck.equiv(triple, triple, triple, backward=(lambda dy, x: dy * 3, backward), **SHAPES)

    assert report(lambda dy, x: dy * 3)
    assert [result.status for result in report(lambda dy, x: dy * 2).results] == ["pass", "pass", "fail", "fail"]


def test_an_argmax_is_compared():
    def pool(winner):
        def kernel(input, rois, size, scale):
            shape = (len(rois), input.shape[1], *size)
            return np.zeros(shape, np.float16), np.full(shape, winner, np.int32)

        return kernel

    options = {"framework": "numpy", "filter": "*/boxes"}
    assert halfcheck.equiv("roi_pool", pool(0), pool(0), **options)
    report = halfcheck.equiv("roi_pool", pool(0), pool(1), **options)
    assert report.mismatches == report.cases > 0
    with pytest.raises(ValueError, match="no check"):  # it would hold both to the contract
        halfcheck.equiv("roi_pool", pool(0), pool(0), framework="numpy", filter="*pairs")


def test_a_contract_is_refused():
    with pytest.raises(TypeError, match="same bits"):
        halfcheck.equiv("f16_neg", np.negative, np.negative, max_ulp=1)


def test_a_baseline_fails_a_change_that_passes(tmp_path):
    def sweep(function, **options):
        return halfcheck.sweep("f16_abs", function, name="mine", **options)

    path = tmp_path / "baseline.json"
    sweep(np.abs).save(path)
    assert sweep(np.abs, baseline=path).changes is None
    report = sweep(lambda a: np.where(np.isnan(a), np.float16("nan"), np.abs(a)), baseline=path)
    assert (report.passed, report.status, report.result.status) == (False, "changed", "pass")
    with pytest.raises(AssertionError, match="(?s)differs from its baseline.*changed f16_abs/cpu/mine"):
        halfcheck.assert_passes(report)
    report.save(tmp_path / "r.xml")
    assert 'errors="1"' in (tmp_path / "r.xml").read_text()
    assert "gone f16_abs/cpu/mine" in halfcheck.judge("f16_abs", X, output=X, name="dump", baseline=path).changes
    with pytest.raises(FileNotFoundError):
        sweep(np.abs, baseline=tmp_path / "missing.json")


def test_the_error_map_shows_where_and_by_how_much():
    x = np.ones((4, 16, 96), np.float16)
    y = in_float(x)
    y[2, 1, 10], y[3, 15, 95] = 4, np.nan
    found = halfcheck.judge(triple, x, output=y).result.error_map
    cells = np.frombuffer(bytes.fromhex(found.cells), np.uint8).reshape(-1, found.columns)
    assert (found.shape, cells.shape) == (x.shape, (32, 32))
    assert np.argwhere(cells).tolist() == [[16, 3], [31, 31]]
    assert 100 < cells[16, 3] < cells[31, 31] == 255
    assert halfcheck.judge(triple, x, output=in_float(x)).result.error_map is None


def test_a_notebook_sees_progress_and_then_the_page(monkeypatch, capsys):
    def slow(x):
        time.sleep(0.01)
        return triple(x)

    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    report = halfcheck.sweep(triple, slow, **SHAPES)
    assert "s left" in capsys.readouterr().out
    assert "<title>halfcheck: PASS" in html.unescape(report._repr_html_())


def test_values_are_checked_at_a_given_shape_that_is_not_refused():
    def aligned_only(x):
        if x.shape[1] % 8:
            raise ValueError("ragged")
        return triple(x)

    options = {"like": (np.ones((4, 16), np.float16),), "shapes": [((3, 5),), ((4, 16),)], "level": "quick"}
    assert halfcheck.equiv(triple, triple, aligned_only, **options)
    assert halfcheck.sweep(triple, aligned_only, **options)


def test_a_waiver_for_one_long_integer_leaves_out_its_neighbour(tmp_path):
    def status(where):
        (tmp_path / "w.toml").write_text(f'[[waiver]]\nid = "i64_to_f16/cpu/given"\nwhere = "{where}"\nreason = "r"')
        return halfcheck.judge(
            "i64_to_f16", np.int64([2**53 + 1]), output=np.float16([0]), waivers=tmp_path / "w.toml"
        ).status

    assert [status(f"a <= {2**53}"), status("a > 1e15")] == ["fail", "waived"]

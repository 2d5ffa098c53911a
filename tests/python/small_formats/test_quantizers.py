"""Block quantisers, right and faulty."""

import functools

import numpy as np
import pytest
from small import TYPES, WIDE, largest, rounded_by, saturated, ties_away

from halfcheck import assert_passes, judge, sweep

RANDOM = np.random.default_rng(1)


def in_blocks(x, size):
    blocks = x.astype(np.float32).reshape(len(x), -1, size)
    return blocks, np.abs(blocks).max(-1, keepdims=True)


def mx(x, element="e4m3", rule="floor", cast=saturated, size=32):
    blocks, top = in_blocks(x, size)
    fraction, exponent = np.frexp(top.astype(np.float64))
    most = np.frexp(largest(element))
    step = 2.0 ** -(3 if element == "e4m3" else 1) / 4
    rises = {"floor": 0, "ceil": fraction > 0.5, "even": fraction >= 1 - step, "rceil": fraction > most[0]}
    power = np.clip(exponent - most[1] + (rises | {"above": fraction >= most[0]})[rule], -127, 127)
    scale = np.where(np.isfinite(top), power + 127, 255).astype(np.uint8)
    return cast(np.ldexp(blocks.astype(np.float64), -power), element).reshape(x.shape), scale[..., 0]


def packed(elements, first=0):
    bits = elements.view(np.uint8)
    return bits[:, first::2] | bits[:, 1 - first :: 2] << 4


def nvfp4(x, global_scale=1.0, least=0.0, is_rounded=True):
    blocks, top = in_blocks(x, 16)
    wanted = np.maximum(top / np.float32(6) / np.float32(global_scale), np.float32(least))
    scale = saturated(wanted, "e4m3")
    used = scale.astype(np.float32) if is_rounded else np.minimum(wanted, 448)
    elements = np.nan_to_num(blocks * (1 / (used * np.float32(global_scale))), posinf=6, neginf=-6)
    return saturated(elements, "e2m1").reshape(x.shape), scale[..., 0]


def scaled(x, axis=None, least=1e-12, form="divides", most=448):
    wide = x.astype(np.float32)
    top = np.abs(wide).max(axis, keepdims=True)
    scale = np.maximum(top / np.float32(most), np.float32(least))
    elements = wide / scale if form == "divides" else wide * (1 / scale)
    return saturated(elements, "e4m3"), 1 / scale if form == "inverts" else scale


def quick(operation, kernel, **options):
    return sweep(operation, kernel, framework="numpy", level="quick", name="mine", **options)


def of_values(operation, kernel, **options):
    return quick(operation, kernel, filter="*/mine", **options)


@pytest.mark.parametrize("rule", ["floor", "ceil", "even", "rceil"])
def test_each_rule_passes_as_itself_and_is_named_otherwise(rule):
    for operation, element in (("mxfp8", "e4m3"), ("mxfp4", "e2m1")):
        kernel = functools.partial(mx, element=element, rule=rule)
        report = of_values(operation, kernel, scale_rule=rule, dtype="bfloat16")
        assert report and report.result.coverage == "every-pattern"
        other = of_values(operation, kernel, scale_rule="ceil" if rule == "floor" else "floor")
        assert other.diagnosis == f"its scales fit scale_rule='{rule}'"


RIGHT = {
    "e5m2": ("mxfp8", functools.partial(mx, element="e5m2"), {"element": "e5m2", "dtype": "float32"}),
    "packed": ("mxfp4", lambda x: (packed((both := mx(x, "e2m1"))[0]), both[1]), {"packed": True}),
    "nvfp4": ("nvfp4", functools.partial(nvfp4, global_scale=0.3), {"global_scale": 0.3}),
    "tensor": ("quantize", scaled, {"least_scale": 1e-12, "dtype": "bfloat16"}),
    "row": ("quantize", lambda x: scaled(x, 1, form="multiplies"), {"block": "row", "least_scale": 1e-12}),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_kernel_passes_at_every_shape(name):
    operation, kernel, options = RIGHT[name]
    report = quick(operation, kernel, **options)
    assert report and report.results[1].shapes.judged > 20


def with_cast(change):
    return functools.partial(mx, cast=lambda x, name: saturated(change(x, name), name))


def flushing(x):
    elements, scale = mx(x)
    return np.where(np.repeat(scale, 32, 1) == 0, 0, elements.view(np.uint8)).astype(np.uint8), scale


def without_nan(x):
    return mx(np.where(np.isnan(x), 0, x), "e2m1")


def without_least_scale(x):
    return scaled(x, 1, least=0 if x.any() else 1, form="multiplies")


ROW = {"block": "row", "least_scale": 1e-12}
FAULTS = {
    "its elements do not saturate": ("mxfp8", functools.partial(mx, cast=lambda x, name: x.astype(TYPES[name])), {}),
    "its elements round ties away from zero": ("mxfp8", with_cast(ties_away), {}),
    "its elements are truncated": ("mxfp8", with_cast(lambda x, name: rounded_by(np.floor, x, name)), {}),
    "it flushes subnormal elements": ("mxfp8", with_cast(lambda x, _: np.where(abs(x) < 2**-6, 0, x)), {}),
    "only under the least scale": ("mxfp8", flushing, {"dtype": "bfloat16"}),
    "no known rule fits its scales": ("mxfp8", functools.partial(mx, rule="above"), {"scale_rule": "rceil"}),
    "infinity or NaN, which finite=True leaves out: it loses NaN": ("mxfp4", without_nan, {}),
    "into the high bits": ("mxfp4", lambda x: (packed((both := mx(x, "e2m1"))[0], 1), both[1]), {"packed": True}),
    "its scales fit least_scale=0.015625": ("nvfp4", functools.partial(nvfp4, least=2**-6), {}),
    "its elements do not fit its own scales": ("nvfp4", functools.partial(nvfp4, is_rounded=False), {}),
    "it gives the reciprocals of its scales": ("quantize", lambda x: scaled(x, 1, form="inverts"), ROW),
    "it divides a block of zeros": ("quantize", lambda x: scaled(x, 1, least=0), {"block": "row"}),
    "which needs a least scale": ("quantize", without_least_scale, {"block": "row", "dtype": "bfloat16"}),
    "only in blocks of zeros": ("mxfp8", lambda x: mx(np.where(x.any(), x, 1)), {}),
    "elements do not fit": ("mxfp8", with_cast(lambda x, _: np.where(abs(x) < 2**-9, 0, x)), {}),
    "no known rule": ("quantize", lambda x: scaled(x, 1, most=447), ROW),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named(cause):
    operation, kernel, options = FAULTS[cause]
    assert cause in of_values(operation, kernel, **options).diagnosis


def test_a_packed_fault_shrinks_to_one_block():
    operation, kernel, options = FAULTS["into the high bits"]
    assert "shapes=[(1, 32)] repeats it" in quick(operation, kernel, **options).results[1].notes[0]


@pytest.mark.parametrize("position", range(0, 32, 5))
def test_each_position_holds_the_maximum(position):
    def kernel(x):
        return mx(x)[0], mx(np.where(np.arange(x.shape[1]) % 32 == position, 0, x))[1]

    assert "no known rule" in of_values("mxfp8", kernel, finite=True).diagnosis


@pytest.mark.parametrize("missed", [np.s_[77, :], np.s_[:, 5], np.s_[:0]])
def test_each_row_and_column_of_a_tile_holds_the_maximum_and_the_rest_is_stated(missed):
    def kernel(x):
        tiles = x.astype(np.float32).reshape(-1, 128, x.shape[1] // 128, 128)
        seen = np.ones((128, 128), np.float32)
        seen[missed] = 0
        scale = np.maximum(np.abs(tiles * seen[:, None]).max((1, 3), keepdims=True) / np.float32(448), 1e-12)
        return saturated(tiles / scale, "e4m3").reshape(x.shape), scale[:, 0, :, 0]

    report = of_values("quantize", kernel, block="128x128", least_scale=1e-12, finite=True)
    assert report.passed == (missed == np.s_[:0])
    assert any("of its 16,384 positions" in note for note in report.result.notes)


@pytest.mark.parametrize("width", [4, 8, 16, 32, 64])
def test_a_guard_that_is_weaker_than_its_loads_is_found(width):
    def kernel(x):
        columns = x.shape[1]
        is_fast = columns > width and columns % (width // 2) == 0
        scale = scaled(x[:, : columns // width * width if is_fast else columns], 1)[1]
        return saturated(x.astype(np.float32) / scale, "e4m3"), scale

    values, shapes = quick("quantize", kernel, **ROW).results
    assert "for longer rows, give a shape" in values.notes[0]
    assert shapes.status == "fail" and f"columns {width * 3 // 2};" in shapes.notes[0]


def test_every_given_shape_gets_the_values():
    def kernel(x, missed=None):
        if len(x) == 3:
            raise ValueError("odd")
        scale = scaled(np.where(np.arange(x.shape[1]) == missed, 0, x), 1)[1]
        return saturated(x.astype(np.float32) / scale, "e4m3"), scale

    options = ROW | {"shapes": [(3, 32), (2, 32), (2, 96)], "filter": "*/given"}
    assert_passes(quick("quantize", kernel, **options))
    assert quick("quantize", lambda x: kernel(x, 77), **options).result.status == "fail"


def test_rceil_may_divide_in_float():
    x = np.full((1, 32), 0x04600001, np.uint32).view(np.float32)
    assert x[0, 0] / np.float32(448) == 2.0**-127
    for byte, passes in ((0, True), (1, True), (2, False)):
        given = {"output": saturated(x.astype(float) * 2.0 ** (127 - byte), "e4m3"), "scale": np.uint8([[byte]])}
        assert judge("mxfp8", input=x, scale_rule="rceil", **given).passed == passes


def test_a_maximum_that_stops_short_is_found_and_can_be_judged_again():
    def kernel(x):
        scale = scaled(x[:, :4096], 1)[1]
        return saturated(x.astype(np.float32) / scale, "e4m3"), scale

    report = quick("quantize", kernel, dtype="bfloat16", **ROW)
    assert [result.status for result in report.results] == ["pass", "fail"]
    assert "columns" in report.results[1].diagnosis
    assert not judge("quantize", **report.failing_case)


def test_given_tensors_may_have_leading_axes_tiles_and_raw_bytes():
    x = RANDOM.normal(size=(6, 64)).astype(WIDE["bf16"])
    elements, scale = mx(x)
    given = {"input": x.reshape(2, 3, 64), "scale": scale.view(TYPES["e8m0"]).reshape(2, 3, 2)}
    assert_passes(judge("mxfp8", **given, output=elements.view(np.uint8).reshape(2, 3, 64)))
    elements.view(np.uint8)[4, 5] ^= 1
    assert "element (4, 5)" in judge("mxfp8", input=x, output=elements, scale=scale).witnesses[0].place
    with pytest.raises(ValueError, match="scale"):
        judge("mxfp8", input=x, output=elements, scale=scale.T)

    tiles = [[scaled(x[i : i + 4, j : j + 48]) for j in (0, 48)] for i in (0, 4)]
    elements, scale = (np.block([[tile[k] for tile in row] for row in tiles]) for k in (0, 1))
    assert_passes(judge("quantize", input=x, output=elements, scale=scale, block="4x48"))
    assert_passes(judge("quantize", input=x, output=scaled(x)[0], scale=scaled(x)[1].reshape(())))

"""The small formats as ml_dtypes has them, and casts in NumPy."""

import ml_dtypes
import numpy as np

TYPES = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
}
WIDE = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}


def largest(name):
    return float(ml_dtypes.finfo(TYPES[name]).max)


def saturated(x, name):
    return np.clip(x.astype(np.float32), -largest(name), largest(name)).astype(TYPES[name])


def rounded_by(rounding, x, name):
    """`rounding` takes a magnitude to a whole number."""
    info, wide = ml_dtypes.finfo(TYPES[name]), x.astype(np.float64)
    spacing = np.ldexp(1.0, np.maximum(np.frexp(wide)[1] - 1, info.minexp) - info.nmant)
    return np.copysign(rounding(np.abs(wide) / spacing) * spacing, wide)


def ties_away(x, name):
    return rounded_by(lambda size: np.floor(size + 0.5), x, name)

"""Audits InstanceNormalization and MaxRoiPool of the installed ONNX Runtime, on its CPU provider.

Each is held to the default contract, and then to the nearest one that describes it. The exit status is that of the
halfcheck command: 1 if an operator breaks a contract, and 3 if a check could not run.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy
import onnxruntime
from numpy.typing import NDArray
from onnx import helper

import halfcheck

Array = NDArray[Any]
# The operation, the subject's name, the function, and the options of its sweep.
Subject = tuple[str, str, Callable[..., Array], dict[str, Any]]


@functools.lru_cache(maxsize=64)
def session(operator: str, dtype: numpy.dtype[Any], arity: int, **attributes: Any) -> onnxruntime.InferenceSession:
    """A model of one node, which takes any shape."""
    element = helper.np_dtype_to_tensor_dtype(dtype)
    names = [f"x{i}" for i in range(arity)]
    *inputs, output = (helper.make_tensor_value_info(name, element, None) for name in (*names, "y"))
    graph = helper.make_graph([helper.make_node(operator, names, ["y"], **attributes)], operator, inputs, [output])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def run(operator: str, *arrays: Array, **attributes: Any) -> Array:
    feed = {f"x{i}": array for i, array in enumerate(arrays)}
    return numpy.asarray(session(operator, arrays[0].dtype, len(arrays), **attributes).run(None, feed)[0])


def instance_norm(input: Array, scale: Array, bias: Array, epsilon: float) -> Array:
    return run("InstanceNormalization", input, scale, bias, epsilon=epsilon)


def roi_pool(input: Array, rois: Array, output_size: tuple[int, int], spatial_scale: float) -> Array:
    return run("MaxRoiPool", input, rois, pooled_shape=tuple(output_size), spatial_scale=spatial_scale)


def roi_pool_without_nan(input: Array, *arguments: Any) -> Array:
    """A NaN makes MaxRoiPool forget the cells before it: [5, NaN, 1] gives 1. No contract admits that."""
    return roi_pool(numpy.where(numpy.isnan(input), -numpy.inf, input).astype(input.dtype), *arguments)


def subjects() -> Iterator[Subject]:
    # The depths are the least that pass at this level and seed; longer planes need more. Half is computed in float,
    # whose lowest value narrows to -inf.
    for dtype, depth, start in (("float32", 100, "lowest"), ("float16", 28, "minus-inf")):
        yield "instance_norm", dtype, instance_norm, {"dtype": dtype}
        yield "instance_norm", f"{dtype}-depth-{depth}", instance_norm, {"dtype": dtype, "sum_depth": depth}

        yield "roi_pool", dtype, roi_pool, {"dtype": dtype, "filter": "*/sizes"}
        nearest = {"dtype": dtype, "geometry": "float32", "tied_zeros": "any", "no_winner": start}
        yield "roi_pool", f"{dtype}-nearest", roi_pool, nearest | {"filter": "*-nearest"}
        # The scale is an attribute of the model, so */scales is left out: it would build one for each call.
        checks = ["*-no-nan", "*/boxes", "*/sizes", "*/shapes"]
        yield "roi_pool", f"{dtype}-no-nan", roi_pool_without_nan, nearest | {"filter": checks}


def main() -> int:
    statuses: list[str] = []
    for operation, name, function, options in subjects():
        report = halfcheck.sweep(operation, function, framework="numpy", name=name, level="quick", **options)
        for result in report.results:
            print(result, flush=True)
            for witness in result.witnesses[:1] if result.status == "fail" else ():
                print(f"    {witness}")
            statuses.append(result.status)
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in sorted(set(statuses)))
    print(f"ONNX Runtime {onnxruntime.__version__}: {counts}")
    return 3 if {"error", "skipped"} & set(statuses) else int("fail" in statuses)


if __name__ == "__main__":
    sys.exit(main())

import gc
import signal
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from halfcheck import _operation, _options, operations, sweep


class Mine(Exception):
    pass


def test_an_exception_comes_through_with_its_traceback_and_ends_the_calls():
    calls = []

    def inner(a):
        calls.append(a)
        if len(calls) == 200:
            raise Mine("boom")
        return np.add(a, a)

    with pytest.raises(Mine, match="boom") as caught:
        sweep("f16_add", lambda a, b: inner(a))
    assert len(calls) == 200
    assert traceback.extract_tb(caught.tb)[-1].name == "inner"
    if sys.version_info >= (3, 11):
        assert "f16_add, with numpy arrays on cpu; a: float16 (" in caught.value.__notes__[0]
    gc.collect()
    assert calls[-1].view(np.uint16).max() < 0x1000  # a debugger can still read the operand


def test_an_exception_during_the_diagnosis_comes_through():
    total = 0

    def wrong_then_raising(a):
        nonlocal total
        if total > 70_000:
            raise SystemExit(7)
        total += len(a)
        return np.abs(a)

    with pytest.raises(SystemExit):
        sweep("f16_neg", wrong_then_raising)


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (lambda a: a.astype("f4"), TypeError, "result for f16_neg has the type float32, and must have float16"),
        (lambda a: a.view("u2"), TypeError, "has the type uint16, and must have float16"),
        (lambda a: a[:, None], ValueError, r"has the shape \(65536, 1\), and must have \(65536,\)"),
        (lambda a: -a[:1], ValueError, r"has the shape \(1,\), and must have \(65536,\)"),
        (lambda a: np.ma.array(-a, mask=True), ValueError, "masked elements"),
        (lambda a: a[0], ValueError, r"has the shape \(\), and must have"),
        (lambda a: None, TypeError, "is of type NoneType, and must be an array"),
        (lambda a: (a, a), TypeError, "must return result for f16_neg, and returned a tuple of 2"),
        (lambda a: a.tolist(), TypeError, "returned a list of 65536"),
    ],
)
def test_a_wrong_result_is_named(function, kind, message):
    with pytest.raises(kind, match=message):
        sweep("f16_neg", function, framework="numpy")


@pytest.mark.parametrize(
    ("operation", "options", "kind", "message"),
    [
        ("f16_tan", {}, ValueError, "unknown operation 'f16_tan'; nearest: f16_tanh"),
        ("f16_neg", {"max_ulps": 1}, TypeError, "no keyword 'max_ulps' for f16_neg; it has .*max_ulp"),
        ("f16_neg", {"preset": "torchvision"}, TypeError, "no keyword 'preset'"),
        ("f16_neg", {"max_ulp": float("nan")}, ValueError, "max_ulp takes a finite number"),
        ("f16_neg", {"max_ulp": -1}, ValueError, "cannot be negative; see max_ulp"),
        ("f16_neg", {"max_ulp": True}, TypeError, "max_ulp takes a number or a word"),
        ("f16_neg", {"rounding": "nearest"}, ValueError, "unknown rounding 'nearest'"),
        ("f16_neg", {"level": "all"}, ValueError, "unknown level 'all'"),
        ("f16_neg", {"threads": 0}, ValueError, "^threads takes a whole number"),
        ("f16_neg", {"seed": -1}, ValueError, "^seed takes a whole number"),
        ("f16_neg", {"device": "gpu"}, ValueError, "unknown device 'gpu'"),
        ("f16_neg", {"device": "cuda"}, ValueError, "numpy has no arrays on the device cuda"),
        ("f16_neg", {"framework": "tensorflow"}, ValueError, "unknown framework 'tensorflow'"),
        ("f16_neg", {"name": "a/b"}, ValueError, "'a/b' is not"),
        ("f16_neg", {"filter": "*/sizes"}, ValueError, "no check matches the filter"),
        ("f16_neg", {"filter": []}, ValueError, "no check matches the filter"),
        ("f16_neg", {"filter": None}, TypeError, "filter takes a glob or a list of them"),
        ("f16_neg", {"level": []}, TypeError, "level takes"),
        (np.negative, {}, TypeError, "a reference needs its arguments"),
        ("f16_neg", {"waivers": "missing.toml"}, ValueError, "missing.toml"),
        ("f16_neg", {"dtype": "float32"}, TypeError, "dtype is for tensor operations"),
        ("f16_neg", {"backward": True}, TypeError, "backward is for tensor operations"),
        ("roi_pool", {"backward": True}, TypeError, "numpy cannot derive a backward pass"),
        ("instance_norm", {"dtype": np.float64}, ValueError, "float16 or float32, not in float64"),
    ],
)
def test_wrong_arguments_are_named(operation, options, kind, message):
    with pytest.raises(kind, match=message):
        sweep(operation, np.negative, **options)


@pytest.mark.parametrize(("call", "hints"), [("sweep", _options.SweepOptions), ("judge", _options.JudgeOptions)])
def test_the_type_hints_have_the_keywords_that_the_engine_declares(call, hints):
    declared = (_options.keywords_of(call, _operation.operation_named(call, name)) for name in operations())
    assert set().union(*declared) == set(hints.__annotations__)


def test_the_function_runs_on_the_callers_thread_and_sweeps_may_overlap():
    def threads_used(_):
        used = set()
        report = sweep("f16_add", lambda a, b: used.add(threading.get_ident()) or np.add(a, b), level="quick")
        return report.passed and used == {threading.get_ident()}

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(threads_used, range(3)))


@pytest.mark.parametrize(
    "call",
    [
        "halfcheck.sweep('f16_div', np.divide)",
        "halfcheck.sweep('f16_div', lambda a, b: time.sleep(600), framework='numpy')",
        "a = np.ones(1 << 27, 'f2'); halfcheck.judge('f16_div', a, a, output=a, threads=1)",
    ],
)
def test_ctrl_c_stops_it_and_the_next_sweep_works(call):
    script = f"""
import signal, time, halfcheck, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    print(flush=True)
    while True: {call}
except KeyboardInterrupt:
    print(halfcheck.sweep('f16_neg', np.negative).status)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=15)[0] == "pass\n"
        finally:
            child.kill()

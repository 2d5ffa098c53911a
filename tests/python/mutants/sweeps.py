"""Runs one check at a time, and as few as will find a mutant."""

import dataclasses
import functools
import math
import zlib

import numpy as np

from halfcheck import Report, sweep


@dataclasses.dataclass(frozen=True)
class Record:
    report: Report
    calls: set
    shapes_with_views: set


def checks_of(subject):
    """The end of each check's id."""
    if subject.backward:
        return {"values": "backward", "shapes": "backward-shapes"}
    others = ("sizes", "boxes", "shapes") if subject.operation == "roi_pool" else ("shapes", "volume-shapes")
    return {"values": "mine"} | {check: check for check in others if check not in subject.left_out}


def _sweep(subject, **options):
    options |= {"framework": "numpy", "name": "mine", "level": "quick", "threads": 1}
    with np.errstate(all="ignore"):
        return sweep(
            subject.operation, subject.forward, backward=subject.backward or False, **options, **subject.options
        )


def run(subject, check):
    return _sweep(subject, filter=f"*/{checks_of(subject)[check]}")


def _fingerprint(arguments):
    return tuple(
        (each.shape, each.strides, each.ctypes.data % 16, zlib.crc32(each.tobytes()))
        if isinstance(each, np.ndarray)
        else repr(each)
        for each in arguments
    )


def _shape(subject, arguments):
    input, second, third, _ = arguments[-4:]
    return (*input.shape, len(second), *third) if subject.operation == "roi_pool" else input.shape


@functools.cache
def recorded(subject, check):
    calls, shapes_with_views = set(), set()

    def kernel(*arguments):
        calls.add(_fingerprint(arguments))
        if any(isinstance(each, np.ndarray) and not each.flags.c_contiguous for each in arguments):
            shapes_with_views.add(_shape(subject, arguments))
        return subject.kernel(*arguments)

    return Record(run(subject.with_kernel(kernel), check), calls, shapes_with_views)


def _run_shape(mutant, shape, views):
    """Runs one shape alone. The mutant is wrong only in calls that the check of all shapes makes too, bit for bit."""
    calls = recorded(mutant.base, "shapes").calls
    subject = mutant.subject(only=lambda *arguments: _fingerprint(arguments) in calls)
    return _sweep(subject, shapes=[shape], views=views, filter="*/backward-*" if subject.backward else "*/given-shapes")


def reports_on(mutant):
    """Lazily, the likeliest to fail first."""
    if mutant.at == "views":
        for shape in sorted(recorded(mutant.base, "shapes").shapes_with_views, key=math.prod):
            yield _run_shape(mutant, shape, views=True)
    elif isinstance(mutant.at, tuple):
        yield _run_shape(mutant, mutant.at, views=False)
    for check in sorted(checks_of(mutant.base), key=lambda check: check != mutant.at):
        yield run(mutant.subject(), check)

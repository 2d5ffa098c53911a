"""Finds the framework whose arrays a function takes, from the names that it uses. The function is never called."""

import contextlib
import functools
import types
from collections.abc import Iterator

from . import _frameworks

_RELATIVES = {"torchvision": "torch", "cupyx": "cupy", "jaxlib": "jax", "ml_dtypes": "numpy", "scipy": "numpy"}
_DEPTH = 4


def _homes(value: object) -> Iterator[object]:
    if isinstance(value, types.ModuleType):
        yield value.__name__
        return
    yield getattr(value, "__module__", None)
    yield getattr(getattr(value, "__objclass__", None), "__module__", None)
    yield from (kind.__module__ for kind in type(value).__mro__)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _used_by(value: object) -> Iterator[object]:
    if isinstance(value, functools.partial):
        yield from (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, types.MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, types.FunctionType):
        yield from (value.__globals__.get(name) for name in _names_in(value.__code__))
        yield from value.__defaults__ or ()
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # not yet assigned
                yield cell.cell_contents
    elif callable(value) and not isinstance(value, type):
        yield type(value).__call__


def _frameworks_of(value: object, depth: int) -> set[str]:
    packages = {home.partition(".")[0] for home in _homes(value) if isinstance(home, str)}
    found = {_RELATIVES.get(package, package) for package in packages}.intersection(_frameworks.NAMES)
    if found or depth == 0 or "halfcheck" in packages:
        return found
    return found.union(*(_frameworks_of(used, depth - 1) for used in _used_by(value)))


def framework_of(function: object) -> str:
    found = _frameworks_of(function, _DEPTH)
    # Code for any of them may use NumPy's types and constants.
    candidates = sorted(found - {"numpy"} or found)
    if len(candidates) == 1:
        return candidates[0]
    choices = " or ".join(f"framework={name!r}" for name in candidates or _frameworks.NAMES)
    raise TypeError(f"halfcheck cannot tell whose arrays the function takes; pass {choices}")

"""Proves half-precision code right on every input, or finds the smallest input on which it is wrong.

>>> report = halfcheck.sweep("f16_tanh", torch.tanh, max_ulp=0.501)
>>> halfcheck.assert_passes(report)
"""

from . import _engine
from ._fields import Result, Witness
from ._judge import judge
from ._report import Report, assert_passes, load
from ._sweep import equiv, sweep

__all__ = ["Report", "Result", "Witness", "assert_passes", "equiv", "judge", "load", "operations", "sweep"]
__version__: str = _engine.version


def operations() -> list[str]:
    """The names that `sweep` and `judge` take."""
    return _engine.operations()

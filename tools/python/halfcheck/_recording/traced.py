"""The stand-in for an array. It has a shape and no values, and adds a node for all that is done to it."""

from __future__ import annotations

import functools
import inspect
import itertools
import linecache
import math
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np

from .. import _engine, _frameworks

Function = TypeVar("Function", bound=Callable[..., Any])

# By the names that NumPy, SciPy and PyTorch give their functions and methods.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
_ALIASES = {"dim": "axis", "keepdim": "keepdims", "dims": "axis"}
_NARROW = {"", "bool", "int8", "uint8", "int16", "uint16"}
_NOT_THE_USERS = {"halfcheck", "numpy", "scipy", "torch", "functools"}


@functools.lru_cache(maxsize=4096)
def _source_of(code: types.CodeType, instruction: int, line: int) -> str:
    text = linecache.getline(code.co_filename, line)
    if sys.version_info >= (3, 11):
        first, last, start, end = next(itertools.islice(code.co_positions(), instruction // 2, None))
        if first == last:
            text = text.encode()[start:end].decode(errors="replace")
    return f"`{text.strip()[:80]}` (line {line})" if text.strip() else f"a step of line {line}"


def _place() -> str:
    frame, called = sys._getframe(), "a step"
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _NOT_THE_USERS:
        if frame.f_globals["__name__"] == f"{__package__}.record":  # the reference is itself a framework's
            return called
        called = f"`{frame.f_locals['name']}`" if frame.f_code is Recording.call.__code__ else called
        frame = frame.f_back
    return _source_of(frame.f_code, frame.f_lasti, frame.f_lineno)


def unsupported(what: str) -> NoReturn:
    raise NotImplementedError(f"halfcheck cannot bound {what}, in {_place()}; docs/formulas.md lists what it can")


class Recording:
    def __init__(self, is_torch: bool, needs_grad_mode: bool = False) -> None:
        self.formula = _engine.Formula()
        self.is_torch = is_torch
        self.needs_grad_mode = needs_grad_mode
        self.callers: set[bool] = set()  # for each framework whose function got a stand-in, whether it is PyTorch

    def lift(self, value: object) -> Traced:
        """A number or an array that the reference holds becomes a table."""
        if isinstance(value, Traced):
            if value.recording is not self:
                raise ValueError("the reference uses a value that it kept from an earlier call")
            return value
        framework = _frameworks.of_array(value)
        array = np.asarray(value) if framework is None or framework.name == "numpy" else framework.values_of(value)
        if array.dtype.kind not in "biufV":
            unsupported(f"a value of type {type(value).__name__}")
        dtype = framework.dtype_of(value) if framework else "bool" if isinstance(value, bool) else ""
        return Traced(self, self.formula.table(list(array.shape), array.astype(np.float64).ravel()), dtype)

    def apply(self, step: str, *operands: object, number: float = 0, traits: Sequence[str] = ()) -> Traced:
        lifted = [self.lift(operand) for operand in operands]
        node = self.formula.apply(step, [each.node for each in lifted], number, traits)
        # Types matter only to a later cast such as `.to(y.dtype)`, and to an index.
        floats = {each.type_name for each in lifted if "float" in each.type_name}
        if step in ("less", "equal"):
            return Traced(self, node, "bool")
        names = {each.type_name for each in lifted}
        if (
            step in ("add", "subtract", "multiply", "negate")
            and self.formula.is_whole(node)
            and names <= _NARROW
            and names != {""}
            and (step, names) != ("multiply", {"bool"})
        ):
            unsupported("arithmetic on truth values or narrow integers, which may wrap; cast them first")
        if not floats:
            return Traced(self, node, "int64" if self.formula.is_whole(node) else "float32")
        return Traced(self, node, floats.pop() if len(floats) == 1 else "float64" if "float64" in floats else "float32")

    def call(self, name: str, arguments: Sequence[object], keywords: Mapping[str, object]) -> Any:
        if self.needs_grad_mode and not sys.modules["torch"].is_grad_enabled():
            unsupported("the gradient of a step under no_grad, or in an autograd.Function")
        if keywords.get("inplace") or (name.endswith("_") and name[:-1] in FUNCTIONS):
            changed = self.lift(arguments[0])
            return changed.become(self.call(name.removesuffix("_"), arguments, {**keywords, "inplace": None}))
        function = FUNCTIONS.get(name.removeprefix("special_").removeprefix("linalg_"))
        if function is None:
            unsupported(name)
        keywords = {
            _ALIASES.get(key, key): value
            for key, value in keywords.items()
            if value is not None and key not in ("inplace", "_stacklevel")
        }
        try:
            _signature(function).bind(self, *arguments, **keywords)
        except TypeError:
            unsupported(f"{name} with these arguments")
        self.formula.label = _place()
        return function(self, *arguments, **keywords)


_signature = functools.cache(inspect.signature)


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: Traced, *others: object) -> Any:
        return self.recording.call(name, (*others, self) if is_reflected else (self, *others), {})

    return method


def _in_place(name: str) -> Callable[..., Any]:
    return _operator(f"{name}_")


def _needs_values(self: Traced, *arguments: object, **keywords: object) -> NoReturn:
    unsupported("a branch on an array's values, or their conversion to a number or a plain array")


class Traced:
    __array_priority__ = 1000
    __hash__ = object.__hash__

    def __init__(self, recording: Recording, node: int, type_name: str) -> None:
        self.recording = recording
        self.node = node
        self.type_name = type_name  # empty for a plain number
        self.is_shared = False

    def become(self, other: Traced) -> Traced:
        if self.is_shared:
            unsupported("a change in place of an array that has views")
        self.node = other.node
        return self

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks for this. It would say no to the user, whose reference would then take another branch."""
        frame = sys._getframe(1)
        is_users = frame.f_globals.get("__name__", "").partition(".")[0] not in _NOT_THE_USERS
        source = (
            _source_of(frame.f_code, frame.f_lasti, frame.f_lineno)
            if is_users and "isinstance" in frame.f_code.co_names
            else "`"
        )
        if (
            frame.f_code.co_name == "is_tensor"
            or source.startswith("`isinstance(")
            or not source.startswith("`")
            or (sys.version_info < (3, 11) and "isinstance(" in source)
        ):
            unsupported("a test of an array's class")
        return Traced

    @property
    def device(self) -> Any:
        return sys.modules["torch"].device("cpu") if self.recording.is_torch else "cpu"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.recording.formula.shape(self.node))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        if self.recording.is_torch:
            return lambda dim=None: self.shape if dim is None else self.shape[dim]
        return math.prod(self.shape)

    @property
    def dtype(self) -> Any:
        if self.recording.is_torch:
            return getattr(sys.modules["torch"], self.type_name)
        return np.dtype(_frameworks.numpy_type(self.type_name))

    @property
    def T(self) -> Any:
        return self.recording.call("permute", (self, range(self.ndim)[::-1]), {})

    @property
    def mT(self) -> Any:
        return self.recording.call("swapaxes", (self, -2, -1), {})

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Any:
        return (self[i] for i in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name.removesuffix("_") not in FUNCTIONS:
            unsupported(name)
        return lambda *arguments, **keywords: self.recording.call(name, (self, *arguments), keywords)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: object, **keywords: object) -> Any:
        if isinstance(arguments[0], Traced):  # else it is an operator, with a NumPy number on its left
            self.recording.callers.add(False)
        return self.recording.call(ufunc.__name__ + ("" if method == "__call__" else f".{method}"), arguments, keywords)

    def __array_function__(
        self, function: Any, types: object, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> Any:
        return self._as(False, function.__name__, arguments, keywords)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: object, arguments: Sequence[Any] = (), keywords: Mapping[str, object] | None = None
    ) -> Any:
        given = [*arguments, *(keywords or {}).values()]
        flat = (each for value in given for each in (value if isinstance(value, list | tuple) else [value]))
        return next(each for each in flat if isinstance(each, cls))._as(
            True, function.__name__, arguments, keywords or {}
        )

    def _as(self, is_torch: bool, name: str, arguments: Sequence[object], keywords: Mapping[str, object]) -> Any:
        """A function follows the conventions of its own framework, and a method those of the reference's."""
        self.recording.callers.add(is_torch)
        before, self.recording.is_torch = self.recording.is_torch, is_torch
        try:
            return self.recording.call(name, arguments, keywords)
        finally:
            self.recording.is_torch = before

    __add__, __radd__, __iadd__ = _operator("add"), _operator("add", True), _in_place("add")
    __sub__, __rsub__, __isub__ = _operator("sub"), _operator("sub", True), _in_place("sub")
    __mul__, __rmul__, __imul__ = _operator("mul"), _operator("mul", True), _in_place("mul")
    __truediv__, __rtruediv__, __itruediv__ = _operator("div"), _operator("div", True), _in_place("div")
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __floordiv__, __mod__ = _operator("floor_divide"), _operator("remainder")
    __and__, __rand__ = _operator("logical_and"), _operator("logical_and", True)
    __or__, __ror__ = _operator("logical_or"), _operator("logical_or", True)
    __neg__, __pos__, __abs__, __invert__ = (
        _operator("neg"),
        _operator("clone"),
        _operator("abs"),
        _operator("logical_not"),
    )
    __lt__, __le__, __gt__, __ge__ = _operator("lt"), _operator("le"), _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    __getitem__, __setitem__ = _operator("__getitem__"), _operator("assignment to elements")
    __bool__ = __float__ = __int__ = __index__ = __array__ = item = tolist = _needs_values


def known_as(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register

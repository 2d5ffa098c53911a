"""What halfcheck needs of each array framework. None but NumPy is imported until the user's code has named it."""

import abc
import contextlib
import functools
import importlib
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _engine

HostArray = npt.NDArray[Any]
Bits = tuple[HostArray, str]  # with the name of their type

# Each type of the engine, and that in which it travels: itself, or an unsigned integer if NumPy lacks it.
CARRIERS = _engine.carriers()


def is_small_float(name: str) -> bool:
    return name != "uint8" and CARRIERS.get(name) == "uint8"


def can_stand_for(dtype: str, wanted: str) -> bool:
    """Few frameworks have every small format, so its bits may come as bytes."""
    return dtype == wanted or (dtype == "uint8" and is_small_float(wanted))


def numpy_type(name: str) -> Any:
    if CARRIERS[name] == name:
        return name
    try:
        return getattr(importlib.import_module("ml_dtypes"), name)
    except ImportError as error:
        raise ImportError(f"{name} in NumPy and CuPy needs the package ml_dtypes") from error


def _as_bits(array: Any) -> Any:
    name = array.dtype.name
    return array if CARRIERS.get(name, name) == name else array.view(CARRIERS[name])


class Framework(abc.ABC):
    """A device is "cpu" or "cuda:N", and a type is named as NumPy names it."""

    name: str
    array_types: tuple[str, ...]
    has_cpu = True
    has_autodiff = False
    has_views = True
    # DLPack cannot bring it the types that NumPy lacks.
    takes_carriers = False

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.name)

    def gpu_count(self) -> int:
        return 0

    def current_gpu(self) -> int:
        return 0

    def begin_sweep(self) -> None:  # noqa: B027 - most have nothing to prepare
        """Before the first call of the user's function."""

    def on(self, device: str) -> AbstractContextManager[object]:
        """Where the user's function is called."""
        return contextlib.nullcontext()

    def on_stream(self, stream: int, device: str) -> AbstractContextManager[object] | None:
        """Makes a CUDA stream the current one. None if the framework has no such notion."""
        return None

    def from_dlpack(self, tensor: object, dtype: str) -> Any:
        array = self.module.from_dlpack(tensor)
        if is_small_float(dtype):  # it stays bytes where the framework has no such type
            return array.view(getattr(self.module, dtype, self.module.uint8))
        return array.view(numpy_type(dtype)) if self.takes_carriers and CARRIERS[dtype] != dtype else array

    def dtype_of(self, array: Any) -> str:
        return str(array.dtype.name)

    def values_of(self, array: Any) -> HostArray:
        """On the host, in a type that NumPy computes with."""
        host, dtype = self.to_host(array), self.dtype_of(array)
        if dtype == "bfloat16":
            return (host.astype(np.uint32) << 16).view(np.float32)
        if is_small_float(dtype):
            return np.asarray(host.view(numpy_type(dtype)), np.float32)
        return host

    def copy_of(self, array: Any) -> Any:
        return array.copy()

    def joined(self, arrays: Sequence[Any]) -> Any:
        """Along the first axis."""
        return self.module.concatenate(arrays)

    def filled(self, size: int, byte: int, device: str) -> object:
        """`size` bytes from the framework's allocator."""
        return self.module.full(size, byte, "uint8")

    def filler(self, sizes: Sequence[int], byte: int, device: str) -> Callable[[], object]:
        """For small blocks that are wanted many times: each call gives new ones, as `filled` does."""
        return lambda: [self.filled(size, byte, device) for size in sizes]

    def gradients(
        self, function: Callable[..., Any], inputs: Sequence[Any], grad_outputs: Sequence[Any]
    ) -> Sequence[Any]:
        raise TypeError(f"{self.name} cannot differentiate a function")

    @abc.abstractmethod
    def device_of(self, array: Any) -> str: ...

    @abc.abstractmethod
    def address_of(self, array: Any) -> int: ...

    @abc.abstractmethod
    def export(self, array: Any, stream: int | None) -> object:
        """A DLPack capsule of the elements in C order. `stream` waits until they are ready."""

    @abc.abstractmethod
    def from_host(self, array: HostArray, dtype: str, device: str) -> Any: ...

    @abc.abstractmethod
    def to_host(self, array: Any) -> HostArray:
        """In this machine's byte order, and in the type that carries it."""


class _NumPy(Framework):
    name = "numpy"
    array_types = ("ndarray", "generic")
    takes_carriers = True

    def on(self, device: str) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")  # a sweep overflows on purpose

    def from_dlpack(self, tensor: Any, dtype: str) -> Any:
        # Through DLPack it would be read-only up to NumPy 2.2, and before 1.25 it could not be bool.
        array = np.asarray(memoryview(tensor)).view(numpy_type(dtype))
        array.flags.writeable = 0 not in array.strides or array.size == 0  # as np.broadcast_to has it
        return array

    def device_of(self, array: Any) -> str:
        return "cpu"

    def address_of(self, array: Any) -> int:
        return int(array.__array_interface__["data"][0])

    def export(self, array: Any, stream: int | None) -> object:
        plain = np.require(self.to_host(array), requirements=("C", "A", "W"))
        return (plain.view("uint8") if plain.dtype == bool else plain).__dlpack__()

    def from_host(self, array: HostArray, dtype: str, device: str) -> Any:
        return array.astype(numpy_type(dtype))

    def to_host(self, array: Any) -> HostArray:
        if np.any(getattr(array, "mask", False)):
            raise ValueError("an array has masked elements, which have no value to judge")
        plain = np.asarray(array)
        native: HostArray = _as_bits(plain if plain.dtype.isnative else plain.astype(plain.dtype.newbyteorder("=")))
        return native


@contextlib.contextmanager
def _compiled_code_only(dynamo: Any) -> Iterator[None]:
    """Where torch.compile would fall back to eager PyTorch, it raises instead."""
    names = ("fail_on_recompile_limit_hit", "fail_on_cache_limit_hit")  # the second, up to PyTorch 2.6
    strict = next(({name: True} for name in names if hasattr(dynamo.config, name)), {})
    try:
        with dynamo.config.patch(suppress_errors=False, **strict):
            yield
    except Exception as error:
        if not type(error).__name__.endswith("LimitHit"):
            raise
        raise RuntimeError(
            "torch.compile reached its limit of recompilations, past which it runs eager PyTorch and not the code "
            "to be judged; compile with dynamic=True, or raise torch._dynamo.config.recompile_limit"
        ) from error


class _Torch(Framework):
    name = "torch"
    array_types = ("Tensor",)
    has_autodiff = True

    def gpu_count(self) -> int:
        return int(self.module.cuda.device_count()) if self.module.cuda.is_available() else 0

    def current_gpu(self) -> int:
        return int(self.module.cuda.current_device())

    def begin_sweep(self) -> None:
        # torch.compile runs a function eagerly for good once it has given up on it, and nothing tells which those are.
        if dynamo := sys.modules.get("torch._dynamo"):
            dynamo.reset_code_caches()

    @contextlib.contextmanager
    def on(self, device: str) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if device != "cpu":
                stack.enter_context(self.module.cuda.device(_ordinal(device)))
            if dynamo := sys.modules.get("torch._dynamo"):
                stack.enter_context(_compiled_code_only(dynamo))
            yield

    def from_dlpack(self, tensor: Any, dtype: str) -> Any:
        # A capsule is several times faster, as PyTorch then agrees on no stream. The engine has none to wait for.
        return super().from_dlpack(tensor.__dlpack__(), dtype)

    def dtype_of(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def device_of(self, array: Any) -> str:
        return str(array.device)

    def address_of(self, array: Any) -> int:
        return int(array.data_ptr())

    def on_stream(self, stream: int, device: str) -> AbstractContextManager[object]:
        selected: AbstractContextManager[object] = self.module.cuda.stream(
            self.module.cuda.ExternalStream(stream, device)
        )
        return selected

    def copy_of(self, array: Any) -> Any:
        return array.clone()

    def filled(self, size: int, byte: int, device: str) -> object:
        return self.module.full((size,), byte, dtype=self.module.uint8, device=device)

    def filler(self, sizes: Sequence[int], byte: int, device: str) -> Callable[[], object]:
        blocks = [self.filled(size, byte, device) for size in sizes]
        return lambda: self.module._foreach_add(blocks, 0)  # one launch copies them all

    def gradients(
        self, function: Callable[..., Any], inputs: Sequence[Any], grad_outputs: Sequence[Any]
    ) -> Sequence[Any]:
        with self.module.enable_grad():
            leaves = [array.requires_grad_() for array in inputs]
            found = self.module.autograd.grad(function(*leaves), leaves, grad_outputs, allow_unused=True)
        return [self.module.zeros_like(x) if grad is None else grad for x, grad in zip(leaves, found, strict=True)]

    def export(self, array: Any, stream: int | None) -> object:
        plain = array.detach().resolve_neg()
        bits = plain.view(self.module.uint8) if is_small_float(self.dtype_of(array)) else plain
        return bits.contiguous().__dlpack__(stream=stream)

    def from_host(self, array: HostArray, dtype: str, device: str) -> Any:
        return self.module.from_numpy(array).to(device, getattr(self.module, dtype))

    def to_host(self, array: Any) -> HostArray:
        plain = array.detach().resolve_neg().cpu()
        carrier = CARRIERS.get(self.dtype_of(plain), self.dtype_of(plain))
        if carrier != self.dtype_of(plain):  # by way of the signed type, which every PyTorch has
            return np.asarray(plain.view(getattr(self.module, carrier.removeprefix("u"))).numpy()).view(carrier)
        return np.asarray(plain.numpy())


class _CuPy(Framework):
    name = "cupy"
    array_types = ("ndarray",)
    has_cpu = False
    takes_carriers = True

    def gpu_count(self) -> int:
        return int(self.module.cuda.runtime.getDeviceCount()) if self.module.cuda.is_available() else 0

    def current_gpu(self) -> int:
        return int(self.module.cuda.runtime.getDevice())

    def on(self, device: str) -> AbstractContextManager[object]:
        selected: AbstractContextManager[object] = self.module.cuda.Device(_ordinal(device))
        return selected

    def device_of(self, array: Any) -> str:
        return f"cuda:{array.device.id}"

    def address_of(self, array: Any) -> int:
        return int(array.data.ptr)

    def on_stream(self, stream: int, device: str) -> AbstractContextManager[object]:
        selected: AbstractContextManager[object] = self.module.cuda.ExternalStream(stream, _ordinal(device))
        return selected

    def export(self, array: Any, stream: int | None) -> object:
        return _as_bits(self.module.ascontiguousarray(array)).__dlpack__(stream=stream)

    def from_host(self, array: HostArray, dtype: str, device: str) -> Any:
        return self.module.asarray(_as_bits(array.astype(numpy_type(dtype)))).view(numpy_type(dtype))

    def to_host(self, array: Any) -> HostArray:
        return np.asarray(_as_bits(array).get())


class _Jax(Framework):
    name = "jax"
    array_types = ("Array",)
    has_views = False
    has_autodiff = True

    def _devices(self, device: str) -> list[Any]:
        return list(self.module.local_devices(backend=device.partition(":")[0]))

    def gpu_count(self) -> int:
        try:
            return len(self._devices("cuda"))
        except RuntimeError:
            return 0

    def on(self, device: str) -> AbstractContextManager[object]:
        selected: AbstractContextManager[object] = self.module.default_device(self._devices(device)[_ordinal(device)])
        return selected

    def from_dlpack(self, tensor: object, dtype: str) -> Any:
        array = self.module.numpy.from_dlpack(tensor)
        if is_small_float(dtype):
            word, own = self._word_of(dtype), getattr(self.module.numpy, dtype, None)
            return self.module.lax.bitcast_convert_type(array.astype(word), own) if word and own else array
        if array.dtype.name != dtype:
            raise TypeError(f"JAX turns {dtype} into {array.dtype.name}; set jax_enable_x64 to sweep this operation")
        return array

    def device_of(self, array: Any) -> str:
        names = ("cpu" if each.platform == "cpu" else f"cuda:{each.local_hardware_id}" for each in array.devices())
        return " and ".join(sorted(names))

    def address_of(self, array: Any) -> int:
        return int(array.unsafe_buffer_pointer())

    def gradients(
        self, function: Callable[..., Any], inputs: Sequence[Any], grad_outputs: Sequence[Any]
    ) -> Sequence[Any]:
        found: Sequence[Any] = self.module.vjp(function, *inputs)[1](tuple(grad_outputs))
        return found

    def export(self, array: Any, stream: int | None) -> object:
        if is_small_float(array.dtype.name):
            array = self.module.lax.bitcast_convert_type(array, self._word_of(array.dtype.name)).astype("uint8")
        return array.block_until_ready().__dlpack__(stream=stream)

    def joined(self, arrays: Sequence[Any]) -> Any:
        return self.module.numpy.concatenate(arrays)

    def _word_of(self, small_float: str) -> Any:
        """The unsigned type of its width, if there is one."""
        return getattr(self.module.numpy, f"uint{small_float.removeprefix('float')[0]}", None)

    def filled(self, size: int, byte: int, device: str) -> object:
        return None  # it has no array that is not written

    def from_host(self, array: HostArray, dtype: str, device: str) -> Any:
        return self.module.numpy.asarray(array, dtype)

    def to_host(self, array: Any) -> HostArray:
        return np.asarray(_as_bits(np.asarray(array)))


def _ordinal(device: str) -> int:
    return int(device.partition(":")[2] or 0)


_KINDS: dict[str, type[Framework]] = {"numpy": _NumPy, "torch": _Torch, "cupy": _CuPy, "jax": _Jax}
NAMES = tuple(_KINDS)


@functools.cache
def named(name: str) -> Framework:
    if name not in _KINDS:
        raise ValueError(f"unknown framework {name!r}; valid: {', '.join(NAMES)}")
    return _KINDS[name]()


def of_array(value: object) -> Framework | None:
    for name, kind in _KINDS.items():
        module = sys.modules.get(name)
        if module is not None and isinstance(value, tuple(getattr(module, each) for each in kind.array_types)):
            return named(name)
    return None


def gpu_of(array: object) -> str | None:
    """The one GPU that holds the whole array."""
    framework = of_array(array)
    device = framework.device_of(array) if framework else ""
    return device if re.fullmatch(r"cuda:\d+", device) else None


def given(role: str, array: Any, device: str, stream: int) -> tuple[object, str]:
    """For a run on `device`: an array that lies there stays, and any other comes to the host."""
    framework = of_array(array)
    if framework and gpu_of(array) == device and array.shape and framework.dtype_of(array) in CARRIERS:
        with framework.on(device):
            return framework.export(array, stream), framework.dtype_of(array)
    return bits_of(role, array)


def bits_of(role: str, array: object) -> Bits:
    framework = of_array(array)
    if framework is None:
        raise TypeError(f"{role} is of type {type(array).__name__}, and must be an array")
    dtype = framework.dtype_of(array)
    if dtype not in CARRIERS:
        raise TypeError(f"{role} has the type {dtype}, which halfcheck does not judge")
    return np.require(framework.to_host(array), requirements=("C", "A")), dtype

"""Inputs and outputs, and the values that suit them."""

import math
from collections.abc import Iterable
from ctypes import addressof, c_char
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError
from ._library import DTYPES, PortStruct, text

Array = NDArray[Any]


@dataclass(frozen=True, slots=True, eq=False)
class Port:
    """An input or an output. If the capture found no type it holds bytes, and without a shape it is flat."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    nbytes: int = field(repr=False)
    alias: str | None = field(repr=False)
    """The name that it had first, such as "input0", which still works."""
    has_type: bool = field(repr=False)
    stage: int = field(repr=False)
    optional: bool = field(repr=False)
    fed_back: bool = field(repr=False)
    has_length: bool = field(repr=False)
    """An output that may have fewer elements."""
    _key: bytes = field(repr=False)


def read_port(port: PortStruct) -> Port:
    dtype = DTYPES.get(port.type, np.dtype(np.uint8))
    return Port(
        text(port.name),
        dtype,
        tuple(port.shape[: port.rank]) or (port.size // dtype.itemsize,),
        port.size,
        port.alias and text(port.alias),
        port.type in DTYPES,
        port.stage,
        port.optional,
        port.fed_back,
        port.has_length,
        port.name,
    )


class PortsByName(dict[str, Port]):
    def __init__(self, noun: str, ports: Iterable[Port]) -> None:
        self.noun, self.ports = noun, tuple(ports)
        super().__init__({port.alias: port for port in self.ports if port.alias})
        self.update({port.name: port for port in self.ports})

    def __missing__(self, name: str) -> Port:
        names = ", ".join(port.name for port in self.ports) or "none"
        raise UsageError(f"the model has no {self.noun} named {name!r}, expected one of: {names}")


class Results(dict[str, Any]):
    """Outputs by name. Their aliases work as subscripts, too."""

    __slots__ = ("ports",)
    ports: PortsByName

    def __missing__(self, name: str) -> Any:
        port = self.ports.get(name)
        if port is None or port.name not in self:
            raise KeyError(name)
        return self[port.name]


def _strides(shape: tuple[int, ...]) -> set[int]:
    return {math.prod(shape[axis:]) for axis in range(len(shape) + 1)}


def check_layout(port: Port, dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
    """Axes may be joined or split, which keeps the elements' order."""
    if (dtype != port.dtype and port.has_type) or dtype.hasobject:
        raise UsageError(f"{port.name} was given {dtype}, expected {port.dtype}")
    if not port.has_type:
        if math.prod(shape) * dtype.itemsize != port.nbytes:
            raise UsageError(
                f"{port.name} was given {math.prod(shape) * dtype.itemsize} bytes, expected {port.nbytes}"
            )
        return
    given, expected = _strides(shape), _strides(port.shape)
    if math.prod(shape) != math.prod(port.shape) or not (given <= expected or expected <= given):
        raise UsageError(f"{port.name} was given the shape {shape}, expected {port.shape}")


def _from_numbers(port: Port, value: object) -> Array:
    if not port.has_type:
        raise UsageError(f"{port.name} has no known type, expected an array or bytes")
    given = np.asarray(value)
    if given.dtype.kind not in "biuf":
        raise UsageError(f"{port.name} was given {given.dtype}, expected {port.dtype}")
    with np.errstate(all="ignore"):
        array = given.astype(port.dtype)
    is_kept = np.isfinite(array) == np.isfinite(given) if port.dtype.kind == "f" else array == given
    if not is_kept.all():
        raise UsageError(f"{port.name} was given {given[~is_kept][0]}, which {port.dtype} cannot hold")
    return array


def as_input(port: Port, value: object) -> Array:
    """The value's own memory, unless it is not in one piece or is made of Python's numbers."""
    if isinstance(value, np.ndarray):
        array = value
    elif isinstance(value, bytes | bytearray):
        if len(value) != port.nbytes:
            raise UsageError(f"{port.name} was given {len(value)} bytes, expected {port.nbytes}")
        array = np.frombuffer(value, port.dtype)
    else:
        array = (
            _from_numbers(port, value) if isinstance(value, int | float | list | tuple) else np.asarray(value)
        )
    if array.dtype != port.dtype or array.shape != port.shape:
        check_layout(port, array.dtype, array.shape)
    return array if array.flags.c_contiguous else np.ascontiguousarray(array)


def as_output(port: Port, value: object) -> Array:
    if not isinstance(value, np.ndarray) or not value.flags.c_contiguous or not value.flags.writeable:
        raise UsageError(f"{port.name} cannot be written there, expected a writable array in C order")
    if value.dtype != port.dtype or value.shape != port.shape:
        check_layout(port, value.dtype, value.shape)
    return value


def address_of(array: Array) -> int:
    # The first way is several times as fast, but takes only what can be written.
    memory: Any = array  # NumPy's stubs do not say that it is a buffer
    return addressof(c_char.from_buffer(memory)) if array.flags.writeable else array.ctypes.data


def device_memory(port: Port, value: Any) -> int | None:
    """The cl_mem of pyopencl's buffer, image or array. None for anything else."""
    if not hasattr(value, "base_data"):
        return getattr(value, "int_ptr", None)
    check_layout(port, value.dtype, value.shape)
    if value.offset or not value.flags.c_contiguous or not hasattr(value.base_data, "int_ptr"):
        raise UsageError(
            f"{port.name} was given a part of a buffer, expected an array in C order from its start"
        )
    value.finish()
    return int(value.base_data.int_ptr)

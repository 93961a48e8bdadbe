"""thneed_marks.h for Python."""

import ctypes
import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_size_t, c_void_p

import numpy as np
from numpy.typing import ArrayLike

from ._library import DTYPES

_BEGIN, _END, _INPUT, _OUTPUT = range(4)
_TYPES = {dtype: number for number, dtype in DTYPES.items()}


@functools.cache
def _find_marker() -> Callable[..., None] | None:
    try:
        marker = ctypes.CDLL(os.environ["THNEED_SHIM"], os.RTLD_NOLOAD).thneed_capture_mark
    except (KeyError, OSError):
        return None
    marker.restype, marker.argtypes = None, (c_int, c_char_p, c_void_p, c_size_t, c_int, c_size_t, c_void_p)
    return marker


def _mark(kind: int, name: str, value: ArrayLike | bytes = b"") -> None:
    if marker := _find_marker():
        is_raw = isinstance(value, bytes | bytearray)
        array = (
            np.frombuffer(value, np.uint8)
            if isinstance(value, bytes | bytearray)
            else np.ascontiguousarray(value)
        )
        element_type, shape = (0, ()) if is_raw else (_TYPES.get(array.dtype, 0), array.shape)
        marker(
            kind,
            name.encode(),
            array.ctypes.data,
            array.nbytes,
            element_type,
            len(shape),
            (c_size_t * len(shape))(*shape),
        )


class Frame:
    """Names a frame's ports by their bytes, and gives them those arrays' types and shapes."""

    def input(self, name: str, value: ArrayLike | bytes) -> None:
        """Before it is uploaded, or is passed as a kernel's scalar."""
        _mark(_INPUT, name, value)

    def output(self, name: str, value: ArrayLike | bytes) -> None:
        """After it has been read."""
        _mark(_OUTPUT, name, value)


@contextmanager
def frame(name: str = "") -> Iterator[Frame]:
    """Marks the OpenCL work inside as one frame. Without a capture it does nothing.

    Frames with different names become different entry points.
    """
    _mark(_BEGIN, name)
    try:
        yield Frame()
    finally:
        _mark(_END, name)

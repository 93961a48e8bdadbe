"""What an observer is shown."""

import numpy as np
from numpy.typing import DTypeLike

from ._errors import UsageError
from ._library import LaunchStruct, check, lib, text
from ._ports import Array, address_of


class Launch:
    """A kernel that has just run."""

    def __init__(self, session: int, launch: LaunchStruct) -> None:
        self._session: int | None = session
        self.number: int = launch.number
        self.frame: int = launch.frame
        self.kernel = text(launch.kernel)
        self.global_size: tuple[int, ...] = tuple(launch.global_size[: launch.dimensions])
        self.local_size: tuple[int, ...] = tuple(launch.local_size[: launch.dimensions])
        self.arguments = tuple(map(text, launch.arguments[: launch.argument_count]))
        self.tensor_sizes: tuple[int, ...] = tuple(launch.tensor_sizes[: launch.argument_count])
        """For each argument, its bytes if it is a buffer or an image, else 0."""

    def __repr__(self) -> str:
        return f"Launch(number={self.number}, kernel={self.kernel!r}, global_size={self.global_size})"

    def read(self, argument: int, dtype: DTypeLike) -> Array:
        """A flat copy of a buffer or an image, as the launch has left it."""
        if self._session is None:
            raise UsageError("a launch can be read only while the observer is called with it")
        if not 0 <= argument < len(self.tensor_sizes) or not self.tensor_sizes[argument]:
            raise UsageError(f"argument {argument} of {self.kernel} is no buffer or image")
        contents = np.empty(self.tensor_sizes[argument], np.uint8)
        check(lib.thneed_session_read_tensor(self._session, argument, address_of(contents), contents.size))
        return contents.view(dtype)

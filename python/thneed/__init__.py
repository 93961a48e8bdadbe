"""Runs captured OpenCL models, and lets an app mark its frames for a capture.

session = thneed.Session("model.thneed")
scores = session.run({"image": array})["scores"]
"""

from ._errors import (
    DeviceError,
    Error,
    FileError,
    FormatError,
    ModelWarning,
    OutOfMemoryError,
    UnsupportedError,
    UsageError,
)
from ._launch import Launch
from ._marks import Frame, frame
from ._ports import Port
from ._session import HostStep, Observer, Session

__all__ = [
    "DeviceError",
    "Error",
    "FileError",
    "FormatError",
    "Frame",
    "HostStep",
    "Launch",
    "ModelWarning",
    "Observer",
    "OutOfMemoryError",
    "Port",
    "Session",
    "UnsupportedError",
    "UsageError",
    "frame",
]

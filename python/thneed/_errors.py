"""An exception for each of the library's statuses."""


class Error(Exception):
    """Any failure of thneed's, with the library's message."""


class UsageError(Error, ValueError):
    """A wrong argument, or a call out of turn."""


class FileError(Error, OSError):
    """A file cannot be read."""


class FormatError(Error):
    """Not a model, or a damaged one."""


class UnsupportedError(Error):
    """A sound model that this device or this version cannot run."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device is out of memory."""


class DeviceError(Error):
    """Any other failure of OpenCL's."""


class ModelWarning(UserWarning):
    """What the model's file warns of, such as a difference from the app that was accepted."""


BY_STATUS = dict(
    enumerate((UsageError, FileError, FormatError, UnsupportedError, OutOfMemoryError, DeviceError), 1)
)

"""thneed.h for ctypes, which releases the GIL during each call."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from ._errors import BY_STATUS, Error

# In the order of thneed_type, from 1.
_TYPE_NAMES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
DTYPES = dict(enumerate(map(np.dtype, _TYPE_NAMES.split()), 1))

LogCallback = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)


class PortStruct(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("size", c_size_t),
        ("type", c_int),
        ("rank", c_size_t),
        ("shape", POINTER(c_size_t)),
        ("stage", c_size_t),
        ("optional", c_bool),
        ("fed_back", c_bool),
        ("prompted", c_bool),
        ("has_length", c_bool),
        ("alias", c_char_p),
    )


class OptionsStruct(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("device", c_char_p),
        ("close_loops", c_bool),
        ("log", LogCallback),
        ("log_data", c_void_p),
        ("queue", c_void_p),
        ("context", c_void_p),
        ("device_id", c_void_p),
        ("trust_weights", c_bool),
        ("dump_folder", c_char_p),
        ("no_dump", c_bool),
        ("threads", c_size_t),
    )


class LaunchStruct(ctypes.Structure):
    _fields_ = (
        ("number", c_size_t),
        ("frame", c_size_t),
        ("kernel", c_char_p),
        ("dimensions", c_size_t),
        ("global_size", POINTER(c_size_t)),
        ("local_size", POINTER(c_size_t)),
        ("argument_count", c_size_t),
        ("tensor_sizes", POINTER(c_size_t)),
        ("arguments", POINTER(c_char_p)),
    )


ObserverCallback = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, POINTER(LaunchStruct))

# Each function's result, and then its parameters.
_SIGNATURES: dict[str, tuple[type | None, ...]] = {
    "free": (None, c_void_p),
    "last_error": (c_char_p,),
    "model_load": (c_int, c_char_p, c_void_p),
    "model_load_memory": (c_int, c_void_p, c_size_t, c_void_p),
    "model_destroy": (None, c_void_p),
    "model_input": (POINTER(PortStruct), c_void_p, c_size_t),
    "model_output": (POINTER(PortStruct), c_void_p, c_size_t),
    "model_stage_count": (c_size_t, c_void_p),
    "model_host_step": (c_char_p, c_void_p, c_size_t),
    "model_entry": (c_char_p, c_void_p, c_size_t),
    "model_warning": (c_char_p, c_void_p, c_size_t),
    "session_create": (c_int, c_void_p, c_void_p, c_void_p),
    "session_destroy": (None, c_void_p),
    "session_queue": (c_void_p, c_void_p),
    "session_set_input": (c_int, c_void_p, c_char_p, c_void_p, c_size_t),
    "session_set_output": (c_int, c_void_p, c_char_p, c_void_p, c_size_t),
    "session_bind_input": (c_int, c_void_p, c_char_p, c_void_p),
    "session_bind_output": (c_int, c_void_p, c_char_p, c_void_p),
    "session_select": (c_int, c_void_p, c_char_p),
    "session_input_length": (c_size_t, c_void_p, c_char_p),
    "session_output_length": (c_size_t, c_void_p, c_char_p),
    "session_run_stage": (c_int, c_void_p, c_size_t),
    "session_reset": (c_int, c_void_p),
    "session_save_state": (c_int, c_void_p, c_void_p, c_void_p),
    "session_restore_state": (c_int, c_void_p, c_void_p, c_size_t),
    "session_release_memory": (c_int, c_void_p),
    "session_set_observer": (c_int, c_void_p, c_void_p, c_void_p),
    "session_read_tensor": (c_int, c_void_p, c_size_t, c_void_p, c_size_t),
}

lib = ctypes.CDLL(str(Path(__file__).with_name("libthneed.so")))
for _name, (_result, *_parameters) in _SIGNATURES.items():
    _function = getattr(lib, f"thneed_{_name}")
    _function.restype, _function.argtypes = _result, _parameters


def text(characters: bytes) -> str:
    return characters.decode(errors="replace")


def check(status: int) -> None:
    if status:
        raise BY_STATUS.get(status, Error)(text(lib.thneed_last_error()))

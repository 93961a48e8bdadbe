"""A model on a device, with its own state."""

import ctypes
import itertools
import logging
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_void_p
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ._errors import ModelWarning, UsageError
from ._launch import Launch
from ._library import LogCallback, ObserverCallback, OptionsStruct, check, lib, text
from ._ports import Port, PortsByName, Results, address_of, as_input, as_output, device_memory, read_port

if TYPE_CHECKING:
    import pyopencl

HostStep = Callable[[int, dict[str, Any]], Mapping[str, Any]]
"""Takes a stage's number, from 1, and the frame's inputs and outputs so far. Gives that stage's inputs."""
Observer = Callable[[Launch], object]

# The first is found much faster.
_MAPPINGS = (dict, Mapping)
_LOG = LogCallback(lambda _, message: logging.getLogger("thneed").warning("%s", text(message)))


def _listed(function: Callable[[int, int], Any], model: int) -> Iterator[Any]:
    return itertools.takewhile(bool, (function(model, index) for index in itertools.count()))


def _load(model: str | os.PathLike[str] | bytes) -> int:
    handle = c_void_p()
    if isinstance(model, bytes):
        check(lib.thneed_model_load_memory(model, len(model), byref(handle)))
    elif b"\0" in os.fsencode(model):
        raise UsageError("the model's path holds a NUL")
    else:
        check(lib.thneed_model_load(os.fsencode(model), byref(handle)))
    return handle.value or 0


def _destroy(session: c_void_p, model: int, process: int) -> None:
    # A forked child has none of the threads that this would wait for.
    if os.getpid() == process:
        lib.thneed_session_destroy(session)
        lib.thneed_model_destroy(model)


class Session:
    """Loads a model from a path, or from a file's bytes. Threads may share a session, and then take turns.

    device: a device's number, a part of its or its platform's name, or "native" for machine code.
    threads: for machine code; by default the cores that the process may use.
    close_loops: feed back the outputs that the app fed back.
    queue: a pyopencl queue to work in.
    host_step: computes what the app's CPU code did in mid-frame.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | bytes,
        *,
        device: str | int | None = None,
        threads: int = 0,
        close_loops: bool = False,
        queue: "pyopencl.CommandQueue | None" = None,
        host_step: HostStep | None = None,
    ) -> None:
        if threads < 0:
            raise UsageError(f"threads is {threads}, expected 0 or more")
        self._model, session = _load(model), c_void_p()
        self._close = weakref.finalize(self, _destroy, session, self._model, os.getpid())
        self._close.atexit = False  # a daemon thread may still be in a frame
        options = OptionsStruct(
            ctypes.sizeof(OptionsStruct),
            None if device is None else str(device).encode(),
            close_loops,
            _LOG,
            queue=queue and queue.int_ptr,
            threads=threads,
        )
        check(lib.thneed_session_create(self._model, byref(options), byref(session)))
        self._handle = session.value
        self._inputs = PortsByName(
            "input", (read_port(port[0]) for port in _listed(lib.thneed_model_input, self._model))
        )
        self._outputs = PortsByName(
            "output", (read_port(port[0]) for port in _listed(lib.thneed_model_output, self._model))
        )
        self.inputs: tuple[Port, ...] = self._inputs.ports
        self.outputs: tuple[Port, ...] = self._outputs.ports
        self.entries: tuple[str, ...] = tuple(map(text, _listed(lib.thneed_model_entry, self._model)))
        self.stage_count: int = lib.thneed_model_stage_count(self._model)
        self.host_step = host_step
        self._usual_outputs = {port.name: None for port in self.outputs if not port.optional}
        # What the library has been given, which must live until it is given something else.
        self._set_inputs: dict[Port, Any] = {}
        self._set_outputs: dict[Port, Any] = {}
        self._lock, self._is_busy, self._is_in_frame = threading.RLock(), False, False
        for warning in _listed(lib.thneed_model_warning, self._model):
            warnings.warn(text(warning), ModelWarning, stacklevel=2)

    def get_inputs(self) -> list[Port]:
        return list(self.inputs)

    def get_outputs(self) -> list[Port]:
        return list(self.outputs)

    def run(
        self,
        inputs: Mapping[str, Any],
        outputs: Iterable[str] | Mapping[str, Any] | None = None,
        *,
        entry: str | Iterable[str] | None = None,
        observer: Observer | None = None,
    ) -> dict[str, Any]:
        """Runs one frame, and gives its outputs by name.

        inputs: arrays of the ports' types, Python's numbers, bytes, or pyopencl's buffers, images and arrays.
        outputs: the names of those to give, by default all but the optional ones. A mapping also says where
            each goes: into an array, into pyopencl's memory, or with None into a new array.
        entry: the entry points to run, by default those of the app's schedule.
        observer: called after each launch.
        """
        with self._lock:
            self._enter()
            try:
                return self._run(inputs, outputs, entry, observer)
            finally:
                self._is_busy = False

    def reset(self) -> None:
        """Returns to the state before the first frame."""
        with self._turn():
            check(lib.thneed_session_reset(self._handle))
            self._is_in_frame = False

    def save_state(self) -> bytes:
        """For restore_state, in any session of this model."""
        state, size = c_void_p(), c_size_t()
        with self._turn():
            check(lib.thneed_session_save_state(self._handle, byref(state), byref(size)))
        try:
            return bytes((ctypes.c_char * size.value).from_address(state.value or 0))
        finally:
            lib.thneed_free(state)

    def restore_state(self, state: bytes) -> None:
        with self._turn():
            check(lib.thneed_session_restore_state(self._handle, bytes(state), len(state)))
            self._is_in_frame = False

    def release_memory(self) -> None:
        """Gives the working memory back until the next frame. Weights and state stay."""
        with self._turn():
            check(lib.thneed_session_release_memory(self._handle))

    @property
    def queue(self) -> "pyopencl.CommandQueue":
        """For making buffers in its context, and for work that must come before a frame."""
        import pyopencl

        with self._turn():
            if not (handle := lib.thneed_session_queue(self._handle)):
                raise UsageError("the session runs machine code, expected one with an OpenCL device or queue")
            return pyopencl.CommandQueue.from_int_ptr(handle)

    def close(self) -> None:
        with self._lock:
            if self._handle:
                with self._turn():
                    self._handle = None
                    self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _enter(self) -> None:
        if not self._handle:
            raise UsageError("the session is closed")
        if self._is_busy:
            raise UsageError("the session cannot be used from its own observer or host step")
        self._is_busy = True

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            self._enter()
            try:
                yield
            finally:
                self._is_busy = False

    def _set(self, port: Port, value: Any, is_input: bool) -> None:
        memory = None if type(value) is np.ndarray else device_memory(port, value)
        if memory:
            bind = lib.thneed_session_bind_input if is_input else lib.thneed_session_bind_output
            status = bind(self._handle, port._key, memory)
        elif is_input:
            value = as_input(port, value)
            status = lib.thneed_session_set_input(self._handle, port._key, address_of(value), port.nbytes)
        else:
            value = np.empty(port.shape, port.dtype) if value is None else as_output(port, value)
            status = lib.thneed_session_set_output(self._handle, port._key, address_of(value), port.nbytes)
        check(status)
        (self._set_inputs if is_input else self._set_outputs)[port] = value

    def _set_all(self, values: Mapping[str, Any], is_input: bool) -> None:
        """Nothing of an earlier frame's stays, so an input that is left out is missed."""
        ports, known = (self._inputs, self._set_inputs) if is_input else (self._outputs, self._set_outputs)
        given = {ports[name]: value for name, value in values.items()}
        if len(given) < len(values):
            raise UsageError(f"an {ports.noun} is given under both of its names")
        for port, value in given.items():
            self._set(port, value, is_input)
        if len(known) > len(given):
            unset = lib.thneed_session_set_input if is_input else lib.thneed_session_set_output
            for port in known.keys() - given.keys():
                check(unset(self._handle, port._key, None, 0))
                del known[port]

    def _gather(self, ports: Iterable[Port], stage_count: int) -> Results:
        results = Results()
        results.ports = self._outputs
        for port in ports:
            value = self._set_outputs[port]
            if port.stage >= stage_count:
                continue
            if self.entries or port.has_length:
                length = lib.thneed_session_output_length(self._handle, port._key)
                if port.has_length and isinstance(value, np.ndarray):
                    value = value.reshape(-1)[: length // value.itemsize]
                elif not length:
                    continue
            results[port.name] = value
        return results

    def _run_stages(self, inputs: Mapping[str, Any]) -> None:
        check(lib.thneed_session_run_stage(self._handle, 0))
        if self.stage_count == 1 or not self.host_step:
            return
        self._is_in_frame, known = True, dict(inputs)
        for stage in range(1, self.stage_count):
            if any(
                port.stage == stage and lib.thneed_session_input_length(self._handle, port._key)
                for port in self.inputs
            ):
                so_far = self._gather(self._set_outputs, stage)
                so_far.update(known)
                computed = self.host_step(stage, so_far)
                for name, value in computed.items():
                    self._set(self._inputs[name], value, True)
                known.update(computed)
            check(lib.thneed_session_run_stage(self._handle, stage))
        self._is_in_frame = False

    def _run_observed(self, inputs: Mapping[str, Any], observer: Observer) -> None:
        """No exception can pass through the library, so the first waits for the frame's end."""
        raised: list[BaseException] = []

        def observe(_: int, session: int, pointer: Any) -> None:
            launch = Launch(session, pointer[0])
            try:
                if not raised:
                    observer(launch)
            except BaseException as error:
                raised.append(error)
            launch._session = None

        callback = ObserverCallback(observe)
        check(lib.thneed_session_set_observer(self._handle, callback, None))
        try:
            self._run_stages(inputs)
        finally:
            check(lib.thneed_session_set_observer(self._handle, None, None))
        if raised:
            raise raised[0]

    def _run(
        self,
        inputs: Mapping[str, Any],
        outputs: Iterable[str] | Mapping[str, Any] | None,
        entry: str | Iterable[str] | None,
        observer: Observer | None,
    ) -> Results:
        if not isinstance(inputs, _MAPPINGS):
            raise UsageError(f"the inputs are a {type(inputs).__name__}, expected a dict of values by name")
        if self._is_in_frame:
            raise UsageError("the last frame ended at a host step, expected reset() or restore_state() first")
        if self.stage_count > 1 and not self.host_step:
            raise UsageError(
                f"the model has a {text(lib.thneed_model_host_step(self._model, 1))}, expected a host_step"
            )
        if self.entries or entry is not None:
            names = entry if entry is None or isinstance(entry, str) else ",".join(entry)
            check(lib.thneed_session_select(self._handle, None if names is None else names.encode()))
        self._set_all(inputs, True)
        places = self._usual_outputs if outputs is None else outputs
        if not isinstance(places, _MAPPINGS):
            places = dict.fromkeys([places] if isinstance(places, str) else places)
        wanted = [self._outputs[name] for name in places]
        if self.stage_count > 1:
            places = {
                port.name: None for port in self.outputs if not port.optional and port not in wanted
            } | dict(places)
        self._set_all(places, False)
        if observer:
            self._run_observed(inputs, observer)
        else:
            self._run_stages(inputs)
        return self._gather(wanted, self.stage_count)

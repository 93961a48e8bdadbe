"""Times one process from the outside, in the same way for an app and for replay."""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Command = tuple[str | Path, ...]

CACHE_VARIABLES = ("POCL_CACHE_DIR", "XDG_CACHE_HOME", "OPENCV_OPENCL_CACHE_DIR", "CUDA_CACHE_PATH")


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    arrivals: list[float]  # each frame's, in seconds from the start of the process
    output: bytes
    peak_rss_bytes: int
    cpu_seconds: float
    log: str


def environment_with_caches(folder: Path) -> dict[str, str]:
    """Keeps every cache of compiled kernels inside `folder`."""
    environment = dict(os.environ, CACHEDB=str(folder / "tinygrad.db"))
    for variable in CACHE_VARIABLES:
        cache = folder / variable.lower()
        cache.mkdir(parents=True, exist_ok=True)
        environment[variable] = str(cache)
    return environment


def output_of(command: Command, environment: dict[str, str] | None = None) -> str:
    result = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        raise BenchmarkError(f"{command[0]} exited with {result.returncode}:\n{result.stderr}")
    return result.stdout


def receive_frames(reader: int, frame_bytes: int, start: float) -> tuple[list[float], bytes]:
    arrivals: list[float] = []
    output = bytearray()
    while chunk := os.read(reader, frame_bytes - len(output) % frame_bytes):
        now = time.perf_counter()
        output += chunk
        if len(output) % frame_bytes == 0:
            arrivals.append(now - start)
    return arrivals, bytes(output)


def run_timed(command_for_output: Callable[[Path], Command], frame_bytes: int, caches: Path) -> Run:
    """Runs a command that writes frames to a FIFO, and notes when each one arrives."""
    environment = environment_with_caches(caches)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", errors="replace") as log:
        fifo, usage_report = Path(folder, "output"), Path(folder, "usage")
        command = [str(word) for word in command_for_output(fifo)]
        os.mkfifo(fifo)
        reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
        os.set_blocking(reader, True)
        # The child inherits a writer, so the FIFO ends when the child does, even if it never opens it.
        writer = os.open(fifo, os.O_WRONLY)

        # A child's ru_maxrss starts at its parent's, so the parent must be small: GNU time, not Python.
        wrapped = ["time", "--format=%M %U %S", f"--output={usage_report}", *command]
        start = time.perf_counter()
        with subprocess.Popen(wrapped, env=environment, stdout=log, stderr=log, pass_fds=[writer]) as process:
            os.close(writer)
            try:
                arrivals, output = receive_frames(reader, frame_bytes, start)
            finally:
                os.close(reader)

        log.seek(0)
        if process.returncode != 0:
            raise BenchmarkError(f"{shlex.join(command)} exited with {process.returncode}:\n{log.read()}")
        kilobytes, user, system = usage_report.read_text().split()
        return Run(arrivals, output, 1024 * int(kilobytes), float(user) + float(system), log.read())

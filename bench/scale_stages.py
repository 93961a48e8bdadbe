"""Takes one size of scale_app through capture, distilling and loading, and checks its replay."""

import ctypes
import os
import random
import struct
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from process import BenchmarkError, Command, environment_with_caches, output_of, run_timed

FRAME_BYTES = 256
FRAMES = 4
PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Size:
    shape: str
    launches: int
    weight_bytes: int


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_rss_bytes: int


@dataclass(frozen=True)
class Costs:
    app: Cost
    captured_app: Cost
    distiller: Cost
    loading: Cost
    model_bytes: int


def adopt_orphans() -> None:
    """The distiller detaches itself from the app, and only a parent is told what a process used."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise BenchmarkError(f"cannot adopt the distiller: {os.strerror(ctypes.get_errno())}")


def random_frames(seed: int) -> list[bytes]:
    generator = random.Random(seed)
    return [generator.randbytes(FRAME_BYTES) for _ in range(FRAMES)]


class Stages:
    def __init__(self, build: Path, size: Size, folder: Path) -> None:
        self.build, self.size, self.folder = build, size, folder
        self.model = folder / "model.thneed"
        self.caches = build / "bench/scale-caches"

    def write_input(self, frames: list[bytes]) -> Path:
        path = self.folder / "input.bin"
        path.write_bytes(b"".join(frames))
        return path

    def app(self, frames: list[bytes]) -> Command:
        sizes = (str(self.size.launches), str(self.size.weight_bytes))
        return (self.build / "bench/scale_app", self.size.shape, *sizes, self.write_input(frames))

    def run_bare(self, frames: list[bytes]) -> tuple[Cost, bytes]:
        run = run_timed(lambda output: (*self.app(frames), output), FRAME_BYTES, self.caches)
        return Cost(run.arrivals[-1], run.cpu_seconds, run.peak_rss_bytes), run.output

    def capture(self, frames: list[bytes]) -> tuple[Cost, Cost]:
        """The app's time ends with its last frame, and the distiller's begins there."""
        shim = ("env", f"LD_PRELOAD={self.build / 'libcapture.so'}", f"THNEED_OUTPUT={self.model}")
        start = time.perf_counter()
        run = run_timed(lambda output: (*shim, *self.app(frames), output), FRAME_BYTES, self.caches)
        _, _, usage = os.wait3(0)
        seconds = time.perf_counter() - start - run.arrivals[-1]
        if not self.model.exists() or "warning" in run.log or "state 0 " not in run.log:
            raise BenchmarkError(f"the capture of {self.size} went wrong:\n{run.log}")
        return (
            Cost(run.arrivals[-1], run.cpu_seconds, run.peak_rss_bytes),
            Cost(seconds, usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss),
        )

    def load(self) -> Cost:
        command = (self.build / "bench/load_model", "session", self.model)
        seconds, peak, cpu_seconds = output_of(command, environment_with_caches(self.caches)).split()
        return Cost(float(seconds), float(cpu_seconds), int(peak))

    def replay(self, frames: list[bytes]) -> bytes:
        if self.size.shape == "counter":
            frames = [frame + struct.pack("<I", number) for number, frame in enumerate(frames)]
        command = (self.build / "replay", self.model, self.write_input(frames), "-o")
        return run_timed(lambda output: (*command, output), FRAME_BYTES, self.caches).output


def measure(build: Path, size: Size) -> Costs:
    recorded, unseen = random_frames(1), random_frames(2)
    with tempfile.TemporaryDirectory(dir=build / "bench") as folder:
        stages = Stages(build, size, Path(folder))
        app, expected = stages.run_bare(unseen)
        captured_app, distiller = stages.capture(recorded)
        loading = stages.load()
        if stages.replay(unseen) != expected:
            raise BenchmarkError(f"the replay of {size} gives other bytes than the app")
        return Costs(app, captured_app, distiller, loading, stages.model.stat().st_size)

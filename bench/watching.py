"""What the shim costs an app once its model is written, and it is only compared with that."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from cases import Case
from intervals import CONFIDENCE, mean_of_pairs
from process import BenchmarkError, environment_with_caches
from tables import section

PAIRS = 100
LONGEST_WAIT_SECONDS = 300


@dataclass
class RunningApp:
    case: Case
    frames: IO[bytes]
    results: IO[bytes]

    def feed(self, frames: bytes) -> None:
        self.frames.write(frames)
        self.frames.flush()

    def seconds_per_frame(self, frames: bytes) -> float:
        count = len(frames) // self.case.input_bytes
        with ThreadPoolExecutor(1) as feeder:
            start = time.perf_counter()
            feeder.submit(self.feed, frames)
            if len(self.results.read(count * self.case.output_bytes)) < count * self.case.output_bytes:
                raise BenchmarkError(f"{self.case.name} ended early")
            return (time.perf_counter() - start) / count


@contextmanager
def running(case: Case, environment: dict[str, str], log: Path) -> Iterator[RunningApp]:
    reader, writer = os.pipe()
    command = [*case.app, "/dev/stdin", f"/dev/fd/{writer}"]
    with (
        open(log, "w") as messages,
        open(reader, "rb") as results,
        subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=messages,
            stderr=messages,
            pass_fds=[writer],
        ) as process,
    ):
        os.close(writer)
        assert process.stdin
        yield RunningApp(case, process.stdin, results)


def watching_row(case: Case, build: Path, effort: float) -> list[str]:
    folder = build / "bench/cases" / case.name
    model, log = folder / "watched.thneed", folder / "watched.log"
    bare = environment_with_caches(folder / "watching-caches")
    shimmed = bare | {"LD_PRELOAD": str(build / "libcapture.so"), "THNEED_OUTPUT": str(model)}
    model.unlink(missing_ok=True)
    case.prepare()
    frames = case.write_frames(folder / "watched.bin", max(4, case.steady_frames // 4), seed=0).read_bytes()
    turn_bytes = max(1, case.steady_frames // 4) * case.input_bytes
    with running(case, bare, folder / "bare.log") as alone, running(case, shimmed, log) as watched:
        alone.seconds_per_frame(frames)
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not model.exists():
            if time.monotonic() > deadline:
                raise BenchmarkError(f"{case.name} gave no model:\n{log.read_text()}")
            watched.seconds_per_frame(frames)
        seconds: dict[bool, list[float]] = {False: [], True: []}
        for turn in range(round(PAIRS * effort) + 1):
            for is_watched in (False, True) if turn % 2 else (True, False):
                start = turn * turn_bytes % len(frames)
                app = watched if is_watched else alone
                seconds[is_watched].append(app.seconds_per_frame(frames[start : start + turn_bytes]))
    if "withdrew" in log.read_text():
        raise BenchmarkError(f"{case.name} lost its model:\n{log.read_text()}")
    ratio = mean_of_pairs([a / b for a, b in zip(seconds[True], seconds[False], strict=True)])
    return [case.name, f"{1000 * statistics.median(seconds[False]):.2f} ms", str(ratio)]


def watching_section(cases: list[Case], build: Path, effort: float) -> str:
    return section(
        "The shim while it only watches",
        ["case", "a frame", "with the shim / without"],
        [watching_row(case, build, effort) for case in cases],
        f"Two processes take a few frames by turns. Ranges are {CONFIDENCE:.0%} confidence intervals.",
    )

"""Machine code against the optimized model on OpenCL."""

import json
import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from cases import SAMPLES, Case, Command
from intervals import CONFIDENCE, mean_of_pairs
from process import BenchmarkError, Run, environment_with_caches, output_of, run_timed
from tables import megabytes, section

CAPTURED_FRAMES, TIMED_FRAMES, WARM_UP_FRAMES, PAIRS = 6, 12, 3, 6


def frame_seconds(run: Run) -> float:
    return float(np.median(np.diff(run.arrivals[WARM_UP_FRAMES - 1 :])))


def milliseconds(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):.1f} ms"


def step_options(build: Path, model: Path) -> Command:
    """The one case with host steps is OpenCV's MobileNetV2."""
    if json.loads(output_of((build / "thneed", "info", model, "--json")))["stages"] == 1:
        return ()
    step = model.with_name("step.so")
    output_of(
        (
            "cc",
            "-O2",
            "-shared",
            "-fPIC",
            "-I",
            SAMPLES.parent / "include",
            SAMPLES / "opencv/add_step.c",
            "-o",
            step,
        )
    )
    return ("--step", step)


def compiled_row(case: Case, build: Path, effort: float, reuse: str | None) -> list[str]:
    folder = build / "bench/cases" / case.name
    model, optimized, native = (folder / f"{name}.thneed" for name in ("model", "optimized", "native"))
    environment = environment_with_caches(folder / "caches")
    print(f"{case.name}: compiled", file=sys.stderr)
    if not reuse or not model.exists():
        case.prepare()
        frames = case.write_frames(folder / "captured.bin", CAPTURED_FRAMES, seed=0)
        output_of((build / "thneed", "record", "-o", model, "--", *case.app, frames, os.devnull), environment)
    if reuse != "optimized" or not optimized.exists():
        output_of((build / "thneed", "optimize", model, "-o", optimized), environment)
    start = time.perf_counter()
    output_of((build / "thneed", "compile", model, "--target", "cpu", "--strip", "-o", native), environment)
    compile_seconds = time.perf_counter() - start
    frames, steps = case.write_frames(folder / "timed.bin", TIMED_FRAMES, seed=1), step_options(build, model)

    def replay(path: Path) -> Run:
        return run_timed(
            lambda output: (build / "replay", path, frames, *steps, "-o", output),
            case.output_bytes,
            folder / "caches",
        )

    pairs = [(replay(optimized), replay(native)) for _ in range(max(PAIRS, round(PAIRS * effort)))]
    if any(ours.output != theirs.output for theirs, ours in pairs):
        raise BenchmarkError(f"{case.name}: the machine code gives other bytes than the optimized model")
    return [
        case.name,
        *(milliseconds([frame_seconds(run) for run in side]) for side in zip(*pairs, strict=True)),
        str(mean_of_pairs([frame_seconds(ours) / frame_seconds(theirs) for theirs, ours in pairs])),
        milliseconds([ours.arrivals[0] for _, ours in pairs]),
        megabytes(native.stat().st_size),
        megabytes(max(ours.peak_rss_bytes for _, ours in pairs)),
        f"{compile_seconds:.0f} s",
    ]


def compiled_section(cases: list[Case], build: Path, effort: float, reuse: str | None) -> str:
    return section(
        "Machine code",
        ["case", "a frame, optimized", "compiled", "ratio", "first output", "file", "peak RSS", "to compile"],
        [compiled_row(case, build, effort, reuse) for case in cases],
        f"Both give the same bytes. Ranges are {CONFIDENCE:.0%} confidence intervals.",
    )

"""How thneed minmax scales with its number of jobs."""

import statistics
import time
from pathlib import Path

from cases import MOBILENET, MODEL_RUNNER
from compare import Comparison
from intervals import CONFIDENCE, MIN_PAIRS, mean_of_pairs
from process import BenchmarkError, environment_with_caches, output_of
from tables import section

JOBS = (1, 2, 4)
# Enough that the records, and not the analysis before them, take most of a run.
MINMAX_RECORDS = {MODEL_RUNNER: 3000, MOBILENET: 100}
# PoCL spreads each launch over all cores, which leaves jobs only the gaps between launches to fill.
DRIVERS = {
    "default": {},
    "one thread": {"POCL_MAX_PTHREAD_COUNT": "1"},
    "the job's own thread": {"POCL_DEVICES": "basic"},
}


def time_rounds(comparison: Comparison, records: Path, settings: dict[str, str]) -> dict[int, list[float]]:
    environment = environment_with_caches(comparison.folder / "minmax-caches") | settings
    command = (comparison.build / "thneed", "minmax", comparison.model, records, "--json")
    expected = output_of(command, environment)  # which also fills the caches
    seconds: dict[int, list[float]] = {jobs: [] for jobs in JOBS}
    for turn in range(max(MIN_PAIRS, round(MIN_PAIRS * comparison.effort))):
        for jobs in reversed(JOBS) if turn % 2 else JOBS:
            start = time.perf_counter()
            output = output_of((*command, f"--jobs={jobs}"), environment)
            seconds[jobs].append(time.perf_counter() - start)
            if output != expected:
                raise BenchmarkError(f"minmax on {comparison.case.name} gives other results with {jobs} jobs")
    return seconds


def minmax_rows(comparison: Comparison) -> list[list[str]]:
    case = comparison.case
    count = MINMAX_RECORDS[case.name]
    records = case.write_frames(comparison.folder / "minmax-records.bin", count, seed=1)
    rows = []
    for driver, settings in DRIVERS.items():
        alone, *together = time_rounds(comparison, records, settings).values()
        ratios = [mean_of_pairs([a / b for a, b in zip(alone, times, strict=True)]) for times in together]
        rows.append([case.name, driver, f"{count:,}", f"{statistics.median(alone):.2f} s", *map(str, ratios)])
    return rows


def minmax_section(rows: list[list[str]]) -> str:
    return section(
        "thneed minmax: speed-up over one job",
        ["case", "PoCL's threads", "records", "1 job", *(f"{jobs} jobs" for jobs in JOBS[1:])],
        rows,
        f"Whole runs with warm caches, the analysis included. Ranges are {CONFIDENCE:.0%} confidence "
        "intervals from paired runs. Every run printed the same bytes.",
    )

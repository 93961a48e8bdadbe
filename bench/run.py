"""Measure apps against their replays, plain and optimized, and print the results as Markdown.

The build folder is $THNEED_BUILD (default: build). Each case's models stay in bench/cases/ under it.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from cases import MODEL_RUNNER, RESNET, SAMPLES, Case, all_cases, full_size_cases
from compare import Comparison, Results
from contest import hold_contests
from contest_figures import chart, contest_sections
from figures import endurance_section, library_section, sessions_section
from minmax_figures import MINMAX_RECORDS, minmax_rows, minmax_section
from openpilot_figures import openpilot_section
from optimizer_figures import optimizer_section
from process import BenchmarkError
from report import markdown_report
from watching import watching_section

COMPARISONS = {
    "warm": Comparison.measure_warm,
    "cold": Comparison.measure_cold,
    "frames": Comparison.measure_frames,
}
# Each of these needs the model of one case.
MEMORY_FIGURES = {"endurance": (MODEL_RUNNER, endurance_section), "sessions": (RESNET, sessions_section)}
PHASES = [*COMPARISONS, "optimizer", "size", "openpilot", "watching", "contest", "minmax", *MEMORY_FIGURES]


def parse_arguments(case_names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(case_names)} (default: all)")
    parser.add_argument(
        "--effort", type=float, default=1, help="scales the time spent on comparing runs (default: 1)"
    )
    parser.add_argument(
        "--phase",
        action="append",
        choices=PHASES,
        help="warm (start-up and RSS), cold (start-up with empty caches), frames, optimizer (its time, and "
        "scratch memory), size (of the library), openpilot (loading generated files), "
        "watching (the shim's cost after the model is written), "
        "contest (the full-size cases against their peers; leaves a chart in bench/frames.svg), "
        f"minmax (its scaling with --jobs, on {' and '.join(MINMAX_RECORDS)}), "
        f"endurance (memory and descriptors, on {MODEL_RUNNER}) or sessions (the memory of a second one, on "
        f"{RESNET}); may be repeated (default: all that the cases allow)",
    )
    parser.add_argument(
        "--reuse",
        choices=("captured", "optimized"),
        help="keep an earlier run's captured models, or its optimized ones too",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in case_names]:
        parser.error(f"no case is called {unknown[0]}: choose from {', '.join(case_names)}")
    if not arguments.effort > 0:
        parser.error("--effort must be above 0")
    return arguments


def require_programs(build: Path, cases: list[Case]) -> None:
    if not shutil.which("time"):
        raise BenchmarkError("GNU time is missing: install the Debian package time")
    built = (
        "libcapture.so",
        "libthneed.so",
        "replay",
        "thneed",
        "bench/endurance",
        "bench/load_model",
        "bench/peak",
    )
    for program in (*(build / name for name in built), *(Path(case.app[0]) for case in cases)):
        if not program.exists():
            raise BenchmarkError(f"{program} is missing: `make bench` builds it")


def measure(cases: list[Case], build: Path, phases: list[str], effort: float, reuse: str | None) -> list[str]:
    results: dict[str, Results] = {}
    optimizer_reports: dict[str, Path] = {}
    scaling: list[list[str]] = []
    sections = [library_section(build)] if "size" in phases else []
    if "openpilot" in phases:
        sections.append(openpilot_section(build))
    if "watching" in phases:
        sections.append(watching_section(cases, build, effort))
    if "contest" in phases and (full_size := [case for case in cases if case in full_size_cases(build)]):
        contests = hold_contests(full_size, build, effort, reuse)
        (build / "bench/frames.svg").write_text(chart(contests))
        sections += contest_sections(contests)
    for case in (case for case in cases if case in all_cases(build)):
        comparisons = [phase for phase in COMPARISONS if phase in phases]
        figures = [
            phase for phase, (name, _) in MEMORY_FIGURES.items() if phase in phases and name == case.name
        ]
        needs_optimized = bool(comparisons) or "optimizer" in phases
        calibrates = "minmax" in phases and case.name in MINMAX_RECORDS
        if not needs_optimized and not figures and not calibrates:
            continue
        comparison = Comparison(case, build, effort)
        if not reuse or not comparison.model.exists():
            print(f"{case.name}: capture", file=sys.stderr)
            comparison.capture()
        if needs_optimized and (reuse != "optimized" or not comparison.optimizer_report.exists()):
            print(f"{case.name}: optimize", file=sys.stderr)
            comparison.optimize()
        if "optimizer" in phases:
            optimizer_reports[case.name] = comparison.optimizer_report
        comparison.fill_caches()
        for phase in comparisons:
            print(f"{case.name}: {phase}", file=sys.stderr)
            results.setdefault(case.name, {}).update(COMPARISONS[phase](comparison))
        for phase in figures:
            print(f"{case.name}: {phase}", file=sys.stderr)
            sections.append(MEMORY_FIGURES[phase][1](build, comparison.model))
        if calibrates:
            print(f"{case.name}: minmax", file=sys.stderr)
            scaling += minmax_rows(comparison)
    if scaling:
        sections.append(minmax_section(scaling))
    if optimizer_reports:
        sections.insert(0, optimizer_section(optimizer_reports))
    if not results and not sections:
        raise BenchmarkError("those phases measure none of those cases: see --help")
    return [markdown_report(results), *sections] if results else sections


def main() -> None:
    build = SAMPLES.parent / os.environ.get("THNEED_BUILD", "build")
    cases = all_cases(build) + full_size_cases(build)
    arguments = parse_arguments([case.name for case in cases])
    chosen = [case for case in cases if case.name in arguments.cases] or cases
    phases = arguments.phase or PHASES
    try:
        require_programs(build, chosen)
        sections = measure(chosen, build, phases, arguments.effort, arguments.reuse)
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")
    print("\n\n".join(sections))


if __name__ == "__main__":
    main()

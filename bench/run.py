"""Measure apps against their replays, and print the results as Markdown.

The build folder is $THNEED_BUILD (default: build). Each case's model stays in bench/cases/ under it.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from cases import SAMPLES, Case, all_cases
from compare import Comparison, Results
from process import BenchmarkError
from report import markdown_report

PHASES = {
    "warm": Comparison.measure_warm,
    "cold": Comparison.measure_cold,
    "frames": Comparison.measure_frames,
}


def parse_arguments(case_names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(case_names)} (default: all)")
    parser.add_argument("--runs", type=int, default=5, help="base number of runs of each side (default: 5)")
    parser.add_argument(
        "--phase",
        action="append",
        choices=PHASES,
        help="warm (start-up and RSS), cold (start-up with empty caches) or frames (default: all three)",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in case_names]:
        parser.error(f"no case is called {unknown[0]}: choose from {', '.join(case_names)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def require_programs(build: Path, cases: list[Case]) -> None:
    if not shutil.which("time"):
        raise BenchmarkError("GNU time is missing: install the Debian package time")
    for program in (build / "libcapture.so", build / "replay", *(Path(case.app[0]) for case in cases)):
        if not program.exists():
            raise BenchmarkError(f"{program} is missing: `make bench` builds it")


def measure(case: Case, build: Path, phases: list[str], run_count: int) -> Results:
    print(f"{case.name}: capture", file=sys.stderr)
    comparison = Comparison(case, build)
    comparison.capture()
    comparison.fill_caches()
    results: Results = {}
    for phase in phases:
        print(f"{case.name}: {phase}", file=sys.stderr)
        results |= PHASES[phase](comparison, run_count)
    return results


def main() -> None:
    build = SAMPLES.parent / os.environ.get("THNEED_BUILD", "build")
    cases = all_cases(build)
    arguments = parse_arguments([case.name for case in cases])
    chosen = [case for case in cases if case.name in arguments.cases] or cases
    phases = arguments.phase or list(PHASES)
    try:
        require_programs(build, chosen)
        results = {case.name: measure(case, build, phases, arguments.runs) for case in chosen}
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")
    print(markdown_report(results))


if __name__ == "__main__":
    main()

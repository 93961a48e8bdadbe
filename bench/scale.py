"""Measure how capture, distilling and loading grow with an app's launches and weights, as Markdown.

The build folder is $THNEED_BUILD (default: build). Journals and models pass through bench/ under it.

RSS counts the distiller's mapped journal, which the kernel can drop. Beside that, the distiller holds the
weights once, or twice where kernels or several writes make up a buffer.

What keeps the growth linear:
- PoCL searches a list to release a kernel, so kernels go newest first.
- Linux allows a process 65,530 mappings, so weights of less than 1/8,192 of the file are copied.
- Each piece of state and each overwritten upload costs some poisoned frames. Their number is at most
  4,000,000 divided by the frame's commands and pieces of memory, or 64. The rest stay state or input.

Some steps compare every pair, and are not covered: outputs with inputs, mapped outputs with commands,
transfers with commands where threads interleave, and in the shim, reads that are in flight together.
"""

import argparse
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cases import SAMPLES
from process import BenchmarkError, output_of
from scale_stages import FRAMES, Cost, Costs, Size, adopt_orphans, measure
from tables import section, verdict

MEGABYTE = 10**6
WEIGHT_BYTES_PER_LAUNCH = 256
LAUNCHES_WITH_WEIGHTS = 100
MAX_GROWTH_PER_UNIT = 2

# What a run needs at most, beside the file cache
COPIES_IN_MEMORY, COPIES_ON_DISK, MEMORY_PER_LAUNCH = 2.1, 2.1, 20_000


@dataclass(frozen=True)
class Part:
    unit: str
    amounts: tuple[int, ...]
    shapes: tuple[str, ...]
    size: Callable[[str, int], Size]


PARTS = {
    "launches": Part(
        "launch",
        (1_000, 10_000, 100_000),
        ("chain", "counter", "separate", "fresh", "pooled"),
        lambda shape, launches: Size(shape, launches, launches * WEIGHT_BYTES_PER_LAUNCH),
    ),
    "weights": Part(
        "MB",
        (50, 500, 5_000),
        ("chain", "separate", "pooled"),
        lambda shape, megabytes: Size(shape, LAUNCHES_WITH_WEIGHTS, megabytes * MEGABYTE),
    ),
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--launches", nargs="*", type=positive, metavar="N", help="this part only, perhaps at other sizes"
    )
    parser.add_argument("--weights", nargs="*", type=positive, metavar="MB", help="likewise")
    parser.add_argument(
        "--shapes",
        nargs="+",
        choices=PARTS["launches"].shapes,
        help="scale_app without arguments explains them",
    )
    return parser.parse_args()


def available_memory() -> int:
    return 1024 * int(re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[0])


def find_shortage(build: Path, size: Size) -> str | None:
    largest_buffer = size.weight_bytes // (size.launches if size.shape in ("separate", "fresh") else 1)
    limits = {
        "free memory": (
            COPIES_IN_MEMORY * size.weight_bytes + MEMORY_PER_LAUNCH * size.launches,
            available_memory(),
        ),
        "free disk": (COPIES_ON_DISK * size.weight_bytes, shutil.disk_usage(build).free),
        "one buffer": (largest_buffer, int(output_of((build / "bench/scale_app", "--largest-buffer")))),
    }
    for name, (needed, available) in limits.items():
        if needed > available:
            return (
                f"**does not fit**: needs {needed / 1e9:.1f} GB in {name}, which has {available / 1e9:.1f} GB"
            )
    return None


def cell(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.cpu_seconds:.2f} s, {cost.peak_rss_bytes / MEGABYTE:,.0f} MB"


def unit_costs(costs: Costs, amount: int) -> list[float]:
    stages = (costs.captured_app, costs.distiller, costs.loading)
    return [cost.cpu_seconds / amount for cost in stages] + [cost.peak_rss_bytes / amount for cost in stages]


def shape_rows(build: Path, part: Part, shape: str, amounts: list[int]) -> list[list[str]]:
    rows = []
    earlier: list[float] = []
    for amount in amounts:
        size, label = part.size(shape, amount), f"{shape}, {amount:,}"
        if shortage := find_shortage(build, size):
            rows.append([label, shortage, *[""] * 5])
        else:
            costs = measure(build, size)
            units = unit_costs(costs, amount)
            is_linear = all(
                now <= MAX_GROWTH_PER_UNIT * then for now, then in zip(units, earlier, strict=False)
            )
            rows.append(
                [
                    label,
                    *map(cell, (costs.app, costs.captured_app, costs.distiller, costs.loading)),
                    ", ".join(f"{1e6 * seconds:,.0f}" for seconds in units[:3]),
                    verdict(is_linear) if earlier else "",
                ]
            )
            earlier = units
        print(" | ".join(rows[-1]), file=sys.stderr)
    return rows


def part_section(build: Path, name: str, amounts: list[int], shapes: list[str] | None) -> str:
    part = PARTS[name]
    sizes = sorted(amounts or part.amounts)
    stages = ["bare app", "app with the shim", "distiller", "loading"]
    return section(
        f"Growth with {name}",
        [
            f"shape, {name if part.unit == 'launch' else part.unit}",
            *stages,
            f"CPU µs a {part.unit}",
            "linear",
        ],
        [row for shape in shapes or part.shapes for row in shape_rows(build, part, shape, sizes)],
        f"Each cell has wall time, CPU time and peak RSS, of one run of {FRAMES} frames. The costs "
        f"in µs are those of the last three stages. Linear means that neither their CPU time nor their RSS a "
        f"{part.unit} is more than {MAX_GROWTH_PER_UNIT} times that of the row above.",
    )


def main() -> None:
    build = SAMPLES.parent / os.environ.get("THNEED_BUILD", "build")
    arguments = parse_arguments()
    chosen = {name: amounts for name in PARTS if (amounts := getattr(arguments, name)) is not None}
    try:
        adopt_orphans()
        measure(build, Size("chain", 2, WEIGHT_BYTES_PER_LAUNCH))  # fills the driver's caches
        for name, amounts in (chosen or {name: [] for name in PARTS}).items():
            print(part_section(build, name, amounts, arguments.shapes), end="\n\n", flush=True)
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()

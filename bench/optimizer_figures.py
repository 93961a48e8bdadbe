"""What thneed optimize reports of each case, and how long it took."""

import json
from pathlib import Path

from tables import megabytes, section, verdict

MAX_SCRATCH_OVER_LIVE = 1.15


def optimizer_row(case: str, path: Path) -> list[str]:
    report = json.loads(path.read_text())
    before, after, live = report["before"], report["after"], report["peak_live_bytes"]
    return [
        case,
        f"{report['elapsed']:.0f} s",
        ", ".join(entry["name"] for entry in report["passes"] if entry["kept"] and entry["changes"]),
        f"{before['launches']} to {after['launches']}",
        f"{megabytes(before['weights_bytes'])} to {megabytes(after['weights_bytes'])}",
        f"{before['scratch_bytes']:,} to {after['scratch_bytes']:,}",
        f"{live:,}",
        f"{after['scratch_bytes'] / live:.2f}x" if live else "",
        verdict(after["scratch_bytes"] <= MAX_SCRATCH_OVER_LIVE * live),
    ]


def optimizer_section(reports: dict[str, Path]) -> str:
    header = ["case", "took", "passes kept", "launches", "weights", "scratch bytes", "peak of live bytes"]
    return section(
        "The optimizer, with its default budget and empty caches",
        [*header, "scratch / live", f"at most {MAX_SCRATCH_OVER_LIVE}x"],
        [optimizer_row(case, path) for case, path in reports.items()],
    )

"""What the library costs a device: its size, and its memory over a long life."""

import json
import re
import struct
from dataclasses import dataclass
from pathlib import Path

from process import environment_with_caches, output_of
from tables import megabytes, section, verdict

FRAME_COUNT = 100_000
CYCLE_COUNT = 1_000
MAX_LIBRARY_BYTES = 100_000
# glibc's dynamic linker counts as a part of libc.
ALLOWED_LIBRARIES = re.compile(r"(libc|libm|libOpenCL|libcjson|ld-linux[\w-]*)\.so")
# The heap wanders by a few hundred KB as the driver's threads take turns.
FLAT_BYTES = 1_000_000
MAX_SHARE_OF_WEIGHTS = 0.1


@dataclass(frozen=True)
class Checkpoint:
    count: int
    anonymous: int
    pss: int
    descriptors: int


def endure(build: Path, mode: str, count: int, model: Path) -> list[Checkpoint]:
    environment = environment_with_caches(model.parent / "replay-caches")
    output = output_of((build / "bench/endurance", mode, str(count), model), environment)
    return [Checkpoint(*map(int, line.split())) for line in output.splitlines()]


def library_section(build: Path) -> str:
    stripped = build / "bench/libthneed.stripped.so"
    output_of(("strip", "-o", stripped, build / "libthneed.so"))
    size = stripped.stat().st_size
    needed = re.findall(r"NEEDED\s+(\S+)", output_of(("objdump", "--private-headers", stripped)))
    allowed = bool(needed) and all(map(ALLOWED_LIBRARIES.match, needed))
    rows = [
        [
            "stripped size",
            f"{size:,} bytes",
            f"at most {MAX_LIBRARY_BYTES:,}",
            verdict(size <= MAX_LIBRARY_BYTES),
        ],
        ["needs", ", ".join(needed), "libc, libm, the OpenCL loader and cJSON", verdict(allowed)],
    ]
    return section("libthneed.so", ["measure", "result", "target", "holds"], rows)


def endurance_row(title: str, checkpoints: list[Checkpoint], judged: bool = True) -> list[str]:
    first, last = checkpoints[0], checkpoints[-1]
    growth = last.anonymous - first.anonymous
    return [
        title,
        megabytes(first.anonymous),
        megabytes(growth, "+"),
        f"{growth / (last.count - first.count):+,.0f} bytes",
        f"{first.descriptors} to {last.descriptors}",
        verdict(growth <= FLAT_BYTES and last.descriptors <= first.descriptors) if judged else "",
    ]


def endurance_section(build: Path, model: Path) -> str:
    rows = [
        endurance_row(f"{FRAME_COUNT:,} frames", endure(build, "frames", FRAME_COUNT, model)),
        endurance_row(
            f"{CYCLE_COUNT:,} times load, run, unload", endure(build, "cycles", CYCLE_COUNT, model)
        ),
        endurance_row(
            f"control: {CYCLE_COUNT:,} times one kernel, without the library",
            endure(build, "control", CYCLE_COUNT, model),
            judged=False,
        ),
    ]
    return section(
        f"Anonymous memory and descriptors, on {model.parent.name}",
        ["run", "after a tenth", "growth from there", "for each", "descriptors", "flat"],
        rows,
        f"Flat means at most {megabytes(FLAT_BYTES)} of growth and no more descriptors. The control's growth "
        "is the driver's own, for a context and one program.",
    )


def weight_bytes(model: Path) -> int:
    with model.open("rb") as file:
        (length,) = struct.unpack("<12xI8x", file.read(24))
        allocations = json.loads(file.read(length).rstrip(b"\0"))["allocations"]
    ranges = [part for allocation in allocations for part in allocation["ranges"]]
    return sum(part["size"] for part in ranges if part["role"] == "weights")


def sessions_section(build: Path, model: Path) -> str:
    weights = weight_bytes(model)
    rows = []
    for title, mode in (("default", "sessions"), ("trust_weights", "trusting-sessions")):
        first, second = endure(build, mode, 2, model)
        anonymous, pss = second.anonymous - first.anonymous, second.pss - first.pss
        holds = anonymous <= MAX_SHARE_OF_WEIGHTS * weights
        rows.append(
            [title, megabytes(weights), megabytes(anonymous, "+"), megabytes(pss, "+"), verdict(holds)]
        )
    return section(
        f"A second session, on {model.parent.name}",
        ["options", "weights", "anonymous memory", "PSS", "no copy"],
        rows,
        f"No copy means that anonymous memory adds at most {MAX_SHARE_OF_WEIGHTS:.0%} of the weights. RSS "
        "would count a shared page once for each mapping, and PSS moves when other processes start or end.",
    )

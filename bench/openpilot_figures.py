"""How loading one of openpilot's files grows with its size."""

import json
import random
import statistics
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from process import environment_with_caches, output_of
from tables import section, verdict

LAUNCHES = 300
SCALES = (1, 2, 4)
KERNELS = 10
RUNS = 15
MAX_GROWTH_PER_BYTE = 1.25

# Pixels of four halves. As on the Adreno, the rows are padded, so that loading has to pack them.
WIDTH, HEIGHT, ROW_PITCH = 126, 163, 1024
WEIGHT_BYTES = HEIGHT * ROW_PITCH
VALUE_BYTES = HEIGHT * WIDTH * 16

SOURCE = """kernel void NAME(global float4 *values, WEIGHTS) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    values[at.y * get_global_size(0) + at.x] += READ;
}"""
FROM_BUFFER = SOURCE.replace("WEIGHTS", "global const half *weights").replace(
    "READ", "vload_half4(at.y * get_global_size(0) + at.x, weights)"
)
FROM_IMAGE = SOURCE.replace("WEIGHTS", "read_only image2d_t weights").replace(
    "READ", "read_imagef(weights, at)"
)


@dataclass(frozen=True)
class Load:
    seconds: float
    peak_rss_bytes: float
    cpu_seconds: float


def object_id(number: int) -> str:
    return struct.pack("<Q", number).decode("latin-1")


def write_file(path: Path, launch_count: int) -> Path:
    """In the tinygrad era's form. Each launch has weights of its own, in a buffer and an image by turns."""
    values = {"buffer_id": object_id(0), "size": VALUE_BYTES, "name": "values"}
    image = {"arg_type": "image2d_t", "width": WIDTH, "height": HEIGHT, "row_pitch": ROW_PITCH}
    objects = [{"id": object_id(0), "arg_type": "float*", "size": VALUE_BYTES, "needs_load": False}]
    launches, programs = [], {}
    for number in range(1, launch_count + 1):
        name, is_image = f"layer{number % KERNELS}", number % 2
        programs[name] = (FROM_IMAGE if is_image else FROM_BUFFER).replace("NAME", name)
        weights = {"id": object_id(number), "arg_type": "half*", "size": WEIGHT_BYTES, "needs_load": True}
        objects.append(weights | image if is_image else weights)
        launches.append(
            {
                "name": name,
                "work_dim": 2,
                "global_work_size": [WIDTH, HEIGHT],
                "local_work_size": [WIDTH, 1],
                "num_args": 2,
                "args": [object_id(0), object_id(number)],
                "args_size": [8, 8],
            }
        )
    ports = {"inputs": [values], "outputs": [values]}
    header = {"kernels": launches, "objects": objects, "programs": programs, "binaries": [], **ports}
    text = json.dumps(header, ensure_ascii=False).encode("latin-1")
    blobs = random.Random(1).randbytes(launch_count * WEIGHT_BYTES)
    path.write_bytes(struct.pack("<I", len(text)) + text + blobs)
    return path


def measure_loads(build: Path, mode: str, files: list[Path]) -> list[Load]:
    """Medians, for each file. The files take turns, after a round that fills the caches."""
    environment = environment_with_caches(files[0].parent / "caches")
    rounds = [
        [output_of((build / "bench/load_model", mode, file), environment).split() for file in files]
        for _ in range(1 + RUNS)
    ]
    return [
        Load(*(statistics.median(map(float, figures)) for figures in zip(*runs, strict=True)))
        for runs in zip(*rounds[1:], strict=True)
    ]


def cells(load: Load) -> list[str]:
    return [f"{load.seconds * 1e3:.1f} ms", f"{load.peak_rss_bytes / 1e6:.0f} MB"]


def is_linear(load: Load, first: Load, scale: int) -> bool:
    growth = max(load.seconds / first.seconds, load.peak_rss_bytes / first.peak_rss_bytes)
    return growth <= MAX_GROWTH_PER_BYTE * scale


def openpilot_section(build: Path) -> str:
    with tempfile.TemporaryDirectory(dir=build / "bench") as folder:
        files = [write_file(Path(folder, f"{scale}.thneed"), scale * LAUNCHES) for scale in SCALES]
        sizes = [file.stat().st_size for file in files]
        alone, with_session = (measure_loads(build, mode, files) for mode in ("model", "session"))
    rows = [
        [
            f"{size / 1e6:.0f} MB, {scale * LAUNCHES:,} launches",
            *cells(model),
            *cells(session),
            verdict(is_linear(model, alone[0], scale) and is_linear(session, with_session[0], scale))
            if scale > 1
            else "",
        ]
        for scale, size, model, session in zip(SCALES, sizes, alone, with_session, strict=True)
    ]
    return section(
        "Loading openpilot's files",
        ["file", "`thneed_model_load`", "peak RSS", "with a session", "peak RSS", "linear"],
        rows,
        f"Medians of {RUNS} processes, with warm caches. Linear means that no figure for a byte of the file "
        f"is more than {MAX_GROWTH_PER_BYTE} times the first row's.",
    )

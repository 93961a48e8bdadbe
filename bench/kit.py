"""The GPU kit's benchmark: tinygrad on each of the kit's nets, beside the replay of its capture.

It needs only Python's own modules, and finds the programs on the PATH.
"""

import argparse
import array
import json
import random
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from process import BenchmarkError, Command, Run, output_of, run_timed

INPUT_FLOATS, OUTPUT_BYTES = 3 * 224 * 224, 4000
CAPTURED_FRAMES, WARM_UP_FRAMES = 5, 3


def write_frames(path: Path, count: int) -> Path:
    generator = random.Random(path.name)
    path.write_bytes(array.array("f", (generator.gauss() for _ in range(count * INPUT_FLOATS))).tobytes())
    return path


def figures(run: Run) -> dict[str, float]:
    frames = [later - earlier for earlier, later in pairwise(run.arrivals[WARM_UP_FRAMES - 1 :])]
    return {
        "first output (ms)": 1e3 * run.arrivals[0],
        "a frame (ms)": 1e3 * statistics.median(frames),
        "peak RSS (MB)": run.peak_rss_bytes / 1e6,
    }


def measure(app: Command, captured: Path, unseen: Path, folder: Path) -> None:
    model = folder / "model.thneed"
    start = time.perf_counter()
    run_timed(lambda out: ("thneed", "record", "-o", model, "--", *app, captured, out), OUTPUT_BYTES, folder)
    seconds = time.perf_counter() - start
    [target] = json.loads(output_of(("thneed", "info", model, "--json")))["targets"]
    print(f"captured in {seconds:.0f} s on {target['name']} (driver {target['driver']})")
    # The first run fills the app's own caches, which a capture turns off.
    run_timed(lambda out: (*app, captured, out), OUTPUT_BYTES, folder)
    theirs = run_timed(lambda out: (*app, unseen, out), OUTPUT_BYTES, folder)
    ours = run_timed(lambda out: ("replay", model, unseen, "-o", out), OUTPUT_BYTES, folder)
    if ours.output != theirs.output:
        raise BenchmarkError("the replay's bytes differ from the app's")
    print(f"{'same bytes':20}{'app':>10}{'replay':>10}{'ratio':>9}")
    for (name, before), after in zip(figures(theirs).items(), figures(ours).values(), strict=True):
        print(f"{name:20}{before:10.2f}{after:10.2f}{before / after:8.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("app", type=Path, help="the script that runs a net")
    parser.add_argument("nets", type=Path, nargs="+")
    parser.add_argument("--frames", type=int, default=30, help="how many to time")
    arguments = parser.parse_args()
    if arguments.frames < 1:
        parser.error("--frames must be 1 or more")
    has_failed = False
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        captured = write_frames(folder / "captured.bin", CAPTURED_FRAMES)
        unseen = write_frames(folder / "unseen.bin", WARM_UP_FRAMES + arguments.frames)
        for net in arguments.nets:
            print(f"\ntinygrad, {net.stem} at 224x224")
            try:
                measure((sys.executable, arguments.app, net), captured, unseen, folder)
            except BenchmarkError as error:
                print(f"FAILS: {error}")
                has_failed = True
    sys.exit(has_failed)


if __name__ == "__main__":
    main()

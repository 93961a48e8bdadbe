"""Helpers for black-box tests: run an app, capture it, replay its model, read the model's header."""

import json
import os
import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("THNEED_BUILD", "build")
REPLAY = BUILD / "replay"
THNEED = BUILD / "thneed"
SHIM = BUILD / "libcapture.so"

# A sanitizer's runtime has to be the first library in the process.
SANITIZER = os.environ.get("THNEED_TEST_PRELOAD", "")
PRELOAD = f"{SANITIZER} {SHIM}".strip()

# As in make test-full, which also runs what is marked as thorough or sampled.
IS_THOROUGH = bool(os.environ.get("THNEED_TEST_THOROUGH"))

# Only there to end a hang: kernels compile slowly on a busy machine with an empty cache.
TIMEOUT = 600

HEADER_OFFSET = 24
NO_MODEL = "thneed: no model written: "
ADVICE = re.compile(r"\. Try \w|, try THNEED_DEBUG|to accept that, ")
CRASH = "it crashes, most likely in a kernel or the driver"
WARNING = "thneed: warning: "


class Capture(NamedTuple):
    model: Path
    stderr: str


def random_bytes(size, seed):
    return np.random.default_rng(seed).bytes(size)


def write_frames(path, frame_size, count, seed):
    """Fills a file with `count` frames of seeded random bytes and returns its path."""
    path.write_bytes(random_bytes(frame_size * count, seed))
    return path


def write_float_frames(path, floats_per_frame, count, seed):
    """Like write_frames, with float32 values in [0, 1)."""
    np.random.default_rng(seed).random(floats_per_frame * count, dtype=np.float32).tofile(path)
    return path


def environment(changes=None):
    """This process's environment with `changes` applied; a value of None removes a variable."""
    merged = {**os.environ, **(changes or {})}
    if os.environ.get("STRICT_PROFILE") and (changes or {}).get("OPENCL_LAYERS"):
        merged["OPENCL_LAYERS"] = f"{os.environ['STRICT_LAYERS']}:{merged['OPENCL_LAYERS']}"
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(command, env=None, check=True, may_crash=False, **options):
    """Runs a command with `env` added to the environment and returns the CompletedProcess, as text."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        env=environment(env),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
        **options,
    )
    # The toolbox turns a crash into exit status 1, which must not pass for the refusal that a test expects.
    assert may_crash or CRASH not in result.stderr, f"{' '.join(words)}:\n{result.stderr}"
    if NO_MODEL in result.stderr:
        assert ADVICE.search(result.stderr.partition(NO_MODEL)[2]), f"no advice in:\n{result.stderr}"
    if check:
        assert result.returncode == 0, f"{' '.join(words)} exited with {result.returncode}:\n{result.stderr}"
    return result


def capture_env(model, env=None):
    """The variables that make an app leave `model`."""
    return {"LD_PRELOAD": PRELOAD, "THNEED_OUTPUT": model, **(env or {})}


def capture(command, model, env=None, **options):
    """Runs an app under the shim. The app must succeed and the model must appear."""
    result = run(command, capture_env(model, env), **options)
    assert Path(model).exists(), f"the capture left no model:\n{result.stderr}"
    return Capture(Path(model), result.stderr)


def replay(model, inputs, *arguments, env=None):
    """Replays `model` on the frames in the file `inputs` (None: no file) and returns the output bytes."""
    output = Path(model).with_suffix(".replayed")
    output.unlink(missing_ok=True)
    run([REPLAY, model, *([inputs] if inputs else []), "-o", output, *arguments], env)
    return output.read_bytes()


def read_header(model):
    with open(model, "rb") as file:
        _magic, _version, length, _checksum = struct.unpack("<8sIIQ", file.read(HEADER_OFFSET))
        return json.loads(file.read(length).rstrip(b"\0"))


def required_sizes(slots):
    """The sizes of a header's `inputs` or `outputs`, without the optional ones."""
    return [slot["size"] for slot in slots if not slot.get("optional")]


def assert_same_bytes(actual, expected, frame_size=None):
    """Names the first difference, where pytest would spend minutes on a diff of the bytes."""
    assert len(expected) > 0, "there is nothing to compare"
    assert len(actual) == len(expected), f"{len(actual)} bytes, expected {len(expected)}"
    different = np.flatnonzero(np.frombuffer(actual, np.uint8) != np.frombuffer(expected, np.uint8))
    if different.size:
        frame, offset = divmod(int(different[0]), frame_size or len(expected))
        raise AssertionError(
            f"{different.size} of {len(expected)} bytes differ, first in frame {frame} at offset {offset}"
        )

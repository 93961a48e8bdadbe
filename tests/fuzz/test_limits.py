"""The limits of docs/format.md are met without much memory or time, and lie well above real models."""

import json
import re
import resource
import struct

import numpy as np
import pytest
import support
from model_file import PREFIX, pack
from openpilot.files import OpenpilotFile
from optimize.models import Model

MEBIBYTE = 1 << 20
MAX_HEADER, MAX_ITEMS, MAX_COST = 256 * MEBIBYTE, 1 << 24, 20
LAUNCHES = 100_000


def run_capped(command, mebibytes, seconds=3, env=None):
    """ASan reserves terabytes of addresses, and is several times slower."""

    def cap():
        if not support.SANITIZER:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MEBIBYTE,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (10 if support.SANITIZER else 1),) * 2)

    return support.run(command, env, check=False, preexec_fn=cap)


def report(path, mebibytes, **options):
    result = run_capped([support.THNEED, "info", "--memory", path], mebibytes, **options)
    path.unlink()
    return result


def zeros(count):
    return b"[" + b"0," * (count - 1) + b"0]"


HEADERS = {
    "values": (lambda: zeros(1 << 20), f"limit of {MAX_COST} times its size"),
    "list": (lambda: b"[" + b"1234567," * MAX_ITEMS + b"0]", f"longer than the limit of {MAX_ITEMS}"),
    "nesting": (lambda: b"[" * MEBIBYTE, "deeper than the limit of 16"),
    "keys": (lambda: json.dumps(dict.fromkeys(range(100_000), 0)).encode(), "more than 64 keys"),
}


@pytest.mark.sampled(one_in=7)
@pytest.mark.parametrize("name", HEADERS)
@pytest.mark.parametrize("is_native", [True, False])
def test_header_beyond_a_limit(name, is_native, tmp_path):
    make, cause = HEADERS[name]
    header, path = b'{"a":' + make() + b"}", tmp_path / "model"
    path.write_bytes(pack(header, b"") if is_native else struct.pack("<I", len(header)) + header)
    # Openpilot's header is copied once more.
    result = report(path, 64 + (1 if is_native else 2) * len(header) // MEBIBYTE)
    assert result.returncode == 1 and cause in result.stderr, result.stderr


@pytest.mark.parametrize(
    "start", [PREFIX.pack(b"\x89THNEED\n", 1, MAX_HEADER + 1, 0), struct.pack("<I", MAX_HEADER + 1) + b'{"']
)
def test_header_too_large(start, tmp_path):
    (tmp_path / "model").write_bytes(start)
    assert f"the limit is {MAX_HEADER}" in report(tmp_path / "model", 64).stderr


@pytest.mark.skipif(bool(support.SANITIZER), reason="needs a cap on addresses")
def test_lack_of_memory_is_not_taken_for_damage(tmp_path):
    (tmp_path / "model").write_bytes(pack(b"[" + b"1234567," * (1 << 20) + b"0]", b""))
    assert "out of host memory" in report(tmp_path / "model", 64).stderr


def densest_model(part):
    """Nothing that the tools write has more values for its size."""
    model = Model("source")
    view = model.scratch(np.uint8, 1)
    model.launch("k", [1, 1, 1], *[view] * 30, local=[1, 1, 1])
    model.header[part] *= {"commands": 20_000, "views": 300_000}[part]
    return json.dumps(model.header, separators=",:").encode(), model


@pytest.mark.skipif(bool(support.SANITIZER), reason="needs a cap on addresses")
@pytest.mark.parametrize("part", ["commands", "views"])
def test_densest_headers_load_within_twenty_times_their_size(part, tmp_path):
    """Version 1 was released with limits on size and counts alone, so all that it wrote must be admitted."""
    header, model = densest_model(part)
    model.file.write(tmp_path / "model", separators=",:")
    result = run_capped([support.THNEED, "info", tmp_path / "model"], 16 + MAX_COST * len(header) // MEBIBYTE)
    assert result.returncode == 0, result.stderr


def test_all_memory_together(tmp_path):
    model = Model()
    for _ in range(2):
        model.scratch(np.uint8, 1 << 39)
    assert report(model.file.write(tmp_path / "model"), 64).returncode == 0
    model.scratch(np.uint8, 1)
    assert "the limit is 1 TiB" in report(model.file.write(tmp_path / "model"), 64).stderr


@pytest.mark.parametrize(("count", "length", "status"), [(1024, 1024, 0), (1025, 8, 1), (1, 1025, 1)])
def test_openpilots_ports(count, length, status, tmp_path):
    file = OpenpilotFile.empty()
    for number in range(count):
        file.input(4, str(number).rjust(length, "x"))
    result = report(file.write(tmp_path / "model"), 64)
    assert result.returncode == status and ("limit of 1024" in result.stderr) == bool(status), result.stderr


def test_many_launches_over_a_pool_of_many_ranges(tmp_path):
    model = Model("source")
    pool = model.scratch(np.uint8, LAUNCHES)
    model.header["allocations"][0]["ranges"] = [
        {"offset": offset, "size": 1, "role": "scratch"} for offset in range(LAUNCHES)
    ]
    model.launch("k", [8, 8], *[pool] * 4, 1, 2, local=[1, 1])
    model.header["commands"] *= LAUNCHES
    result = report(model.file.write(tmp_path / "model"), 1024, seconds=10)
    assert result.returncode == 0 and f" {LAUNCHES - 1}  k" in result.stdout, result.stderr


def test_launch_with_many_arguments(tmp_path):
    model = Model("source")
    model.launch("k", 1, *[model.scratch(np.uint8, 1)] * 200_000)
    result = report(model.file.write(tmp_path / "model"), 256)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (None, "the limit is 1048576"),
        ("'shape': (" + "1," * 33 + ")", "'shape'"),
        (f"'shape': ({2**40}, {2**40})", "'shape'"),
        (f"'shape': (0, {2**40}, {2**40})", "'shape'"),
        ("'shape': (2 2)", "'shape'"),
        ("'shape': (1, 4), 'descr': '|i1'", "'descr'"),
        (f"'shape': ({2**50}, 4)", "truncated"),
    ],
)
def test_array_header(header, cause, tmp_path):
    model = Model()
    model.output(model.input(np.uint8, 4))
    text = f"{{'descr': '|u1', 'fortran_order': True, {header}}}".encode()
    array = tmp_path / "array.npy"
    array.write_bytes(
        b"\x93NUMPY\2\0" + struct.pack("<I", len(text) if header else 2**32 - 1) + text + b"1234"
    )
    result = run_capped([support.REPLAY, model.file.write(tmp_path / "model"), array], 64)
    assert result.returncode == 1 and cause in result.stderr, result.stderr


@pytest.mark.skipif(bool(support.SANITIZER), reason="needs a cap on addresses")
def test_cap_that_keeps_the_driver_out_is_named(tmp_path):
    model = Model()
    model.output(model.state(np.ones(4, np.uint8)))
    command = [support.REPLAY, model.file.write(tmp_path / "model"), "--frames", 1]
    log = run_capped(command, 64, env={"THNEED_DUMP_DIR": tmp_path, "THNEED_DUMP": None}).stderr
    assert f"limit of {64 * MEBIBYTE} bytes (ulimit -v)" in log and "install a driver" not in log
    (dump,) = tmp_path.glob("thneed-memory-*")
    assert re.search(rf"address.space\D+{64 * MEBIBYTE}", dump.read_text().replace(",", ""))

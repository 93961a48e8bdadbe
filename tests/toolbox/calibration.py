"""Runs thneed minmax, and checks its rows against NumPy."""

import json
import os
import subprocess

import numpy as np
import pytest
import support
from optimize.models import Model

PERCENTILES = (1, 99)


def minmax(*words, **options):
    return support.run([support.THNEED, "minmax", *words], **options)


def rows(*words, **options):
    return {row["name"]: row for row in json.loads(minmax(*words, "--json", **options).stdout)["tensors"]}


def refusal(*words, status=1, **options):
    result = minmax(*words, check=False, **options)
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert all(line.startswith("thneed") for line in result.stderr.splitlines()), result.stderr
    return result.stderr


def peak_megabytes(records, *words):
    with subprocess.Popen([support.THNEED, "minmax", *words], stdout=subprocess.PIPE) as process:
        assert f"over {records} records".encode() in process.stdout.read()
        return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def save(model, directory):
    return model.save(directory / "model.thneed", recorded=0)


def save_array(path, array):
    np.save(path, array)
    return path


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def copier(dtype, opencl_type, count, **port):
    """Its one tensor, 0:0, is its input. Half goes through its bits, which keeps every NaN."""
    bits = "ushort" if opencl_type == "half" else opencl_type
    model = Model(f"""kernel void copy(global {opencl_type} *y, global const {bits} *x) {{
        ((global {bits} *)y)[get_global_id(0)] = x[get_global_id(0)];
    }}""")
    x, y = model.upload(model.scratch(dtype, count), **port), model.scratch(dtype, count)
    model.launch("copy", count, y, x)
    model.output(y)
    return model


def assert_row(row, records, percentiles=PERCENTILES):
    """`records` has, for each record, the array that the launch wrote."""
    everything = np.concatenate([np.ravel(record) for record in records])
    finite = [values for record in records if (values := record[np.isfinite(record)]).size]
    expected = {
        "type": everything.dtype.name,
        "elements": max(record.size for record in records),
        "values": everything.size,
        "written_records": sum(record.size > 0 for record in records),
        "finite_records": len(finite),
        "nan": np.isnan(everything).sum(),
        "negative_infinity": np.isneginf(everything).sum(),
        "positive_infinity": np.isposinf(everything).sum(),
    }
    assert {key: row[key] for key in expected} == expected
    for key, pick in (("min", min), ("max", max)):
        extremes = [getattr(values, key)().item() for values in finite]
        assert row[key] == pick(extremes, default=None)
        if finite:
            found = np.percentile(np.array(extremes, np.float64), percentiles).tolist()
            assert row[f"{key}_percentiles"] == pytest.approx(found, rel=1e-11, abs=0)
        else:
            assert row[f"{key}_percentiles"] == [None] * len(percentiles)

"""Once the model is loaded, one allocation fails, of the toolbox's own or of cJSON's."""

import re

import numpy as np
import pytest
import support
from toolbox.chains import COUNT, NO_CLANG, chain, with_hashes

FAULTY = support.BUILD / "faulty/thneed"
TRIES = 50 if support.IS_THOROUGH else 6
COMMANDS = [
    "devices MODEL",
    "info MODEL",
    "verify MODEL",
    "diff MODEL MODEL",
    "bench MODEL --frames 1",
    "profile MODEL --frames 1 --trace out",
    "report MODEL --frames 1 -o out",
    "extract MODEL --tensor all --launches 1-2 --weights -o parts",
    "edit MODEL --expose 1 -o out",
    "minmax MODEL input.bin",
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return with_hashes(chain().save(tmp_path_factory.mktemp("model") / "model.thneed"))


def run_in(folder, words, failing=None):
    """Gives the result, and the log of faults."""
    folder.mkdir()
    np.ones(COUNT, np.float32).tofile(folder / "input.bin")
    env = {"FAULT": failing and f"memory:{failing}", "FAULT_LOG": folder / "log", **NO_CLANG}
    return support.run([FAULTY, *words], env, check=False, cwd=folder), (folder / "log").read_text()


def count_allocations(folder, words):
    return int(re.findall(r"thneed calls (\d+)", run_in(folder, words)[1])[-1])


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_failed_allocation_is_named(model, tmp_path, command):
    words = [*(model if word == "MODEL" else word for word in command.split()), "--json"]
    to_load = count_allocations(tmp_path / "load", ["edit", model, "--name", "missing=x", "-o", "out"])
    count = count_allocations(tmp_path / "whole", words)
    assert count > to_load + 1
    for failing in np.unique(np.linspace(to_load + 1, count, TRIES, dtype=int)):
        result, log = run_in(tmp_path / str(failing), words, failing)
        # Shorter numbers for the times can save the last allocation.
        if failing == count and " failed " not in log:
            continue
        assert (result.returncode, result.stdout) == (1, ""), f"{failing} of {count}: {result.stderr}"
        assert re.search("out of host memory|Cannot allocate memory", result.stderr), f"{failing} of {count}"

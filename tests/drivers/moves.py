"""Runs apps and their models on chosen drivers."""

import os
from pathlib import Path

import support
from apps.runner import lines_with

REBUILT = "from source"

# Each is what OCL_ICD_VENDORS takes to show that driver alone: a vendor file, a folder of them, or a library.
POCL = "/etc/OpenCL/vendors/pocl.icd"
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"


def only(driver):
    return {"OCL_ICD_VENDORS": driver}


def installed(name):
    """A driver that scripts/drivers.sh installs."""
    folder = os.environ.get("THNEED_TEST_DRIVERS")
    assert folder, "THNEED_TEST_DRIVERS is not set: run make test-drivers"
    return Path(folder, name, "etc/OpenCL/vendors")


def assert_replays_on(driver, app, model=None):
    """The model gives there the bytes that the app gives on its own driver. Returns replay's stderr."""
    frames, output = app.unseen_frames(), app.directory / "moved.bin"
    log = support.run(
        [support.REPLAY, model or app.model, app.save(frames), "-o", output], only(driver)
    ).stderr
    support.assert_same_bytes(output.read_bytes(), app.run(frames).output, sum(app.outputs))
    return log


def assert_moves_to(driver, app):
    log = assert_replays_on(driver, app)
    assert len(lines_with(REBUILT, log)) == len(support.read_header(app.model)["programs"]), log
    # Oclgrind reports a bad memory access, and carries on.
    assert all(line.startswith("replay: ") for line in log.splitlines()), log


def assert_refused_on(driver, app, model):
    """The message names the program, and the device and driver that its binary is for."""
    output = app.directory / "refused.bin"
    command = [support.REPLAY, model, app.save(app.random_frames()), "-o", output]
    result = support.run(command, only(driver), check=False)
    [target] = support.read_header(model)["targets"]
    assert result.returncode == 1
    for phrase in ("program 0", "no source", target["device"], target["driver"]):
        assert phrase in result.stderr
    assert not output.exists()

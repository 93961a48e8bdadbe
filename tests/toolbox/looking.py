"""What the tests of devices, info, bench and profile share."""

import os
import pty
import re
import select
import subprocess
import time

import numpy as np
import support
from drivers.moves import OCLGRIND, POCL
from model_file import ModelFile
from optimize.models import Model
from toolbox.chains import thneed

ITEMS = 64

# `steps` sets how long a launch takes, and `say` shows which frames ran, and on what.
SOURCE = """
#define SPIN(name) kernel void name(global float *y, global const float *x, int steps) { \\
    float value = x[get_global_id(0)]; \\
    for (int i = 0; i < steps; i++) value = sqrt(value * value + 1.5f); \\
    y[get_global_id(0)] = value; }
SPIN(light)
SPIN(heavy)
kernel void say(global int *x) { printf("saw %d\\n", x[0]); }
"""
LIGHT, HEAVY = 1, 50_000


def rows(text):
    """Each line as its cells."""
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines()]


def chain(*kernels):
    """Each launch takes the result of the one before."""
    model = Model(SOURCE)
    x = model.input(np.float32, ITEMS)
    for kernel in kernels:
        y = model.scratch(np.float32, ITEMS)
        model.launch(kernel, ITEMS, y, x, HEAVY if kernel == "heavy" else LIGHT)
        x = y
    model.output(x)
    return model


def talker(path, recorded=()):
    """A model that prints its input in each frame."""
    model = Model(SOURCE)
    x = model.input(np.int32, 1)
    model.launch("say", 1, x)
    model.output(x)
    blobs = [model.file.add_blob(np.int32(value).tobytes()) for value in recorded]
    model.header["frames"] = [{"inputs": [blob], "outputs": [blob]} for blob in blobs]
    return model.file.write(path)


def seen(result):
    return [int(number) for number in re.findall(r"saw (\d+)", result.stderr)]


def compiled(path, *options, submission=None, env=None):
    """Gives the model binaries for the device, and a way of submitting there."""
    thneed("compile", path, "-o", path, *options, env=env)
    if submission:
        file = ModelFile.read(path)
        file.header["targets"][0]["submission"] = submission
        file.write(path)
    return path


def drivers(directory, *libraries):
    """The environment in which there are only these."""
    folder = directory / "vendors"
    folder.mkdir()
    for number, library in enumerate(libraries):
        (folder / f"{number}.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": folder}


def two_drivers(directory):
    with open(POCL) as file:
        return drivers(directory, file.read().strip(), OCLGRIND)


def assert_shows_on_a_terminal(pattern, *words):
    """The command must go on until it is stopped, since a quick one shows no progress."""
    ours, theirs = pty.openpty()
    command, env = [str(word) for word in (support.THNEED, *words)], {"THNEED_PROGRESS": None}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=support.environment(env)
    ) as process:
        os.close(theirs)
        text, deadline = b"", time.monotonic() + 60
        while not re.search(pattern.encode(), text) and time.monotonic() < deadline:
            if select.select([ours], [], [], 1)[0]:
                text += os.read(ours, 4096)
        process.kill()
    os.close(ours)
    assert re.search(pattern.encode(), text), text


def assert_help_names(subcommand, *options):
    text = thneed(subcommand, "--help").stdout
    assert set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.MULTILINE)) == {
        *options,
        "--json",
        "--help",
    }
    assert f"\nExample: thneed {subcommand} " in text


def assert_fails(status, phrase, *words, env=None):
    result = thneed(*words, status=status, env=env)
    assert result.stdout == "" and phrase in result.stderr

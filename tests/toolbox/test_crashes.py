"""On a CPU driver a kernel's crash is its process's. The toolbox has to outlive it."""

import os
import signal
import subprocess

import numpy as np
import pytest
import support
from optimize.models import Model
from toolbox.chains import chain

# ASan would catch the signal itself.
UNCAUGHT = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":handle_segv=0"}
BAD = 77777


def stray(weight):
    """It writes far out of bounds if its input, or else its weight, is BAD."""
    model = Model(f"""kernel void stray(global int *y, global const int *x, global const int *w) {{
        y[x[0] == {BAD} || w[0] == {BAD} ? 1L << 44 : 0] = x[0];
    }}""")
    x, y = model.input(np.int32, 1), model.scratch(np.int32, 1)
    model.launch("stray", 1, y, x, model.weights(np.int32([weight])))
    model.output(y)
    return model


@pytest.mark.parametrize(
    "command",
    [
        "compile always.thneed -o out",
        "diff model.thneed model.thneed bad.bin",
        "bench model.thneed bad.bin",
        "profile model.thneed bad.bin --trace out",
        "report model.thneed bad.bin -o out",
        "extract model.thneed bad.bin --tensor all -o out",
        "edit model.thneed --weight 0:2=bad.bin -o out",
        "minmax model.thneed bad.bin",
    ],
    ids=lambda command: command.split()[0],
)
def test_crash_is_a_failure_with_a_message(command, tmp_path):
    stray(0).save(tmp_path / "model.thneed")
    stray(BAD).save(tmp_path / "always.thneed", recorded=0)
    np.int32(BAD).tofile(tmp_path / "bad.bin")
    words = command.split()
    result = support.run([support.THNEED, *words], UNCAUGHT, check=False, may_crash=True, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1].startswith(f"thneed {words[0]}: it crashes")
    assert not list(tmp_path.glob("out*"))


def test_the_work_ends_with_the_tool(tmp_path):
    model, pipe = chain().save(tmp_path / "model.thneed"), tmp_path / "frames"
    os.mkfifo(pipe)
    # Opening a FIFO waits for its reader, and stdout ends with the last process that has it.
    command = [support.THNEED, "bench", model, pipe]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tool, open(pipe, "wb"):
        tool.terminate()
        tool.communicate(timeout=support.TIMEOUT)
    assert tool.returncode == -signal.SIGTERM


def test_a_closed_pipe_is_no_crash(tmp_path):
    command = [support.THNEED, "bench", chain().save(tmp_path / "model.thneed"), "-n", "1"]
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        result = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE)
    assert result.returncode == -signal.SIGPIPE and b"crash" not in result.stderr


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def test_children_are_waited_for_although_their_signal_came_ignored(tmp_path):
    model = chain().save(tmp_path / "model.thneed")
    support.run([support.THNEED, "diff", model, model], preexec_fn=ignore_children)

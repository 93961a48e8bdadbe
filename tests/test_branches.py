"""The keys that the optimizer adds to commands: dependencies between launches, and direct transfers."""

import numpy as np
import pytest
import support
from optimize.models import Model, random_frames, run_frames

SOURCE = """
kernel void stir(global uint *y, global const uint *a, global const uint *b, int rounds)
{
    uint value = a[get_global_id(0)] ^ 5 * b[get_global_id(0)];
    for (int i = 0; i < rounds; i++)
        value = value * value + 12345 + (value >> 7);
    y[get_global_id(0)] = value;
}
"""


def diamond():
    """Its first launch is slow, so whatever fails to wait for it gives itself away."""
    model = Model(SOURCE)
    x = model.input(np.uint32, 64)
    slow, quick, joined = (model.scratch(np.uint32, 64) for _ in range(3))
    model.launch("stir", 64, slow, x, x, 100_000, local=64)
    model.launch("stir", 64, quick, x, x, 1, local=64)
    model.launch("stir", 64, joined, slow, quick, 1, local=64)
    model.output(joined)
    return model


def test_branches_wait_for_their_dependencies_and_the_frame_for_its_branches(tmp_path):
    model = diamond()
    plain = model.save(tmp_path / "plain.thneed")
    support.run([support.THNEED, "compile", plain, "-o", tmp_path / "compiled.thneed"])
    (target,) = support.read_header(tmp_path / "compiled.thneed")["targets"]
    model.header["targets"] = [target | {"submission": "branches"}]
    for command, after in zip(model.header["commands"][1:], [[], [], [1, 2]], strict=False):
        command["after"] = after
    frames = random_frames(plain, 6)
    assert np.array_equal(
        run_frames(model.file.write(tmp_path / "branches.thneed"), frames), run_frames(plain, frames)
    )


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({1: {"after": [0]}}, "cannot wait for command 0"),
        ({1: {"after": [1]}}, "cannot wait for command 1"),
        ({1: {"after": []}, 3: {"after": [1]}}, "cannot wait for command 1"),
        ({1: {"after": []}, 2: {"after": [1, 1]}}, "cannot wait for command 1"),
        ({1: {"after": [], "phase": 0}}, "both a phase and dependencies"),
        ({0: {"direct": True, "phase": 0}}, "it is direct, but"),
    ],
)
def test_unsound_keys_are_refused(edits, message, tmp_path):
    model = diamond()
    for index, keys in edits.items():
        model.header["commands"][index] |= keys
    path = model.file.write(tmp_path / "model.thneed")
    result = support.run([support.REPLAY, path, "/dev/null"], check=False)
    assert result.returncode == 1
    assert message in result.stderr

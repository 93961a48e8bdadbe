"""The keys that say how commands may be submitted."""

import numpy as np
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


def test_a_file_that_names_branches_runs_in_plain_order(tmp_path):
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


def test_a_direct_transfer_cannot_have_a_phase(tmp_path):
    model = diamond()
    model.header["commands"][0] |= {"direct": True, "phase": 0}
    path = model.file.write(tmp_path / "model.thneed")
    result = support.run([support.REPLAY, path, "/dev/null"], check=False)
    assert result.returncode == 1
    assert "it is direct, but" in result.stderr

"""Machine code for NEON, in the cross-built replay under qemu-user, gives the bytes that it gives here."""

import pytest
import support
from machine_code.native import compile_for_cpu
from machine_code.random_groups import random_groups
from machine_code.random_nets import RandomNet
from optimize.models import random_frames
from optimize.random_kernels import random_model

EMULATED_REPLAY = support.BUILD / "aarch64/emulated/replay"


def assert_same_under_qemu(model, frames):
    native, result = compile_for_cpu(model, "--isa", "neon,avx2", "--strip")
    assert "neon (not run here)" in result.stderr
    output = model.with_name("neon.bin")
    support.run([EMULATED_REPLAY, native, frames, "-o", output])
    support.assert_same_bytes(output.read_bytes(), support.replay(native, frames))


@pytest.mark.parametrize("make", [random_model, random_groups])
def test_random_kernels(make, tmp_path):
    model = make(1, kernel_count=4).save(tmp_path / "model.thneed")
    (tmp_path / "input.bin").write_bytes(
        b"".join(values.tobytes() for frame in random_frames(model) for values in frame)
    )
    assert_same_under_qemu(model, tmp_path / "input.bin")


@pytest.mark.parametrize("seed", [1, 2])
def test_random_net(seed, tmp_path):
    model = RandomNet(seed).build().save(tmp_path / "model.thneed")
    (tmp_path / "input.bin").write_bytes(b"".join(frame[0].tobytes() for frame in random_frames(model, 3)))
    assert_same_under_qemu(model, tmp_path / "input.bin")


def test_sample_app(tmp_path):
    model = support.capture([support.BUILD / "model_runner"], tmp_path / "model.thneed").model
    assert_same_under_qemu(model, support.ROOT / "samples/model_runner/data/images.bin")

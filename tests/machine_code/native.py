"""Compiles models for the CPU, and compares them with their OpenCL selves on frames that nothing has seen."""

import support
from optimize.models import random_frames, run_frames

NO_DRIVER = {"OCL_ICD_VENDORS": "/nonexistent"}


def compile_for_cpu(model, *options, env=None, check=True):
    """Gives the new model, and the CompletedProcess."""
    native = model.with_name("native.thneed")
    command = [support.THNEED, "compile", model, "--target", "cpu", "-o", native, *options]
    return native, support.run(command, env, check=check)


def assert_same_results(original, native, plant=None, env=None):
    frames = random_frames(original)
    if plant:
        plant(frames)
    for expected, actual in zip(
        run_frames(original, frames, env), run_frames(native, frames, NO_DRIVER), strict=True
    ):
        assert [values.tobytes() for values in actual] == [values.tobytes() for values in expected]


def check(model, folder, *options, plant=None, env=None):
    original = model.save(folder / "model.thneed")
    native, result = compile_for_cpu(original, *options, env=env)
    assert_same_results(original, native, plant)
    return result.stderr

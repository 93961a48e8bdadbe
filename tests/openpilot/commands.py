"""Runs thneed convert, replay and the independent loader."""

import shutil

import numpy as np
import support
from openpilot.files import DATA

LOADER = support.BUILD / "tests/openpilot_loader"
SAMPLE_INPUT = DATA / "input.bin"
FORMS = {"sources": [], "binaries": ["--binaries"]}


def sample(era, directory):
    """A copy, since results are written beside a model."""
    return directory / shutil.copy(DATA / f"{era}.thneed", directory)


def expected_of(era):
    return (DATA / f"{era}.expected.bin").read_bytes()


def no_device(directory):
    vendors = directory / "no-vendors"
    vendors.mkdir(exist_ok=True)
    return {"OCL_ICD_VENDORS": vendors}


def try_convert(model, to, output, *options, env=None):
    return support.run([support.THNEED, "convert", model, "--to", to, "-o", output, *options], env, False)


def convert(model, to, *options, env=None, directory=None):
    output = (directory or model.parent) / f"{model.stem}-{to}.thneed"
    result = try_convert(model, to, output, *options, env=env)
    assert result.returncode == 0, result.stderr
    # pytest shows this when the test fails.
    print(result.stderr, end="")
    return output


def refusal(model, to, *options, env=None, status=1, directory=None):
    """Gives the message. The file that was at the output's path must survive, and no other may appear."""
    folder = (directory or model.parent) / "refused"
    folder.mkdir(exist_ok=True)
    output = folder / "out.thneed"
    output.write_text("earlier")
    result = try_convert(model, to, output, *options, env=env)
    assert result.returncode == status, result.stderr
    assert list(folder.iterdir()) == [output]
    assert output.read_text() == "earlier"
    return result.stderr


def run_loader(model, inputs, env=None):
    output = model.with_suffix(".loaded")
    support.run([LOADER, model, inputs, output], env)
    return output.read_bytes()


def sample_input_from_the_last(directory):
    """The tinygrad sample's frames in the order in which openpilot feeds a file's inputs."""
    np.fromfile(SAMPLE_INPUT, np.float32).reshape(3, 2, 96)[:, ::-1].tofile(directory / "reversed.bin")
    return directory / "reversed.bin"


def assert_replays_quietly(model, inputs, expected, env=None):
    """Oclgrind reports a bad memory access, and carries on."""
    output = model.with_suffix(".replayed")
    log = support.run([support.REPLAY, model, inputs, "-o", output], env).stderr
    assert all(line.startswith("replay: ") for line in log.splitlines()), log
    support.assert_same_bytes(output.read_bytes(), expected)


def assert_exports(model, inputs, expected, *options, env=None, directory=None):
    """The loader gives these bytes, and so does the native model that is made of the export."""
    exported = convert(model, "openpilot", *options, env=env, directory=directory)
    support.assert_same_bytes(run_loader(exported, inputs, env), expected)
    native = convert(exported, "native", env=env)
    has_inputs = support.read_header(native)["inputs"]
    frames = [inputs] if has_inputs else [None, "--frames", inputs.stat().st_size]
    support.assert_same_bytes(support.replay(native, *frames, env=env), expected)
    return exported

"""The replay command, and the sample app from capture to replay."""

import os
import pty
import re
import signal
import subprocess

import numpy as np
import pytest
import support
from apps.runner import BLOCK
from model_file import ModelFile

MODEL_RUNNER = support.BUILD / "model_runner"
PICTURE = 28 * 28


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """The bare preload line, with the bare name, leaves model.thneed in the working folder."""
    folder = tmp_path_factory.mktemp("classifier")
    env = {"LD_LIBRARY_PATH": support.BUILD, "LD_PRELOAD": f"{support.SANITIZER} libcapture.so"}
    result = support.run([MODEL_RUNNER], env, cwd=folder)
    assert result.stdout == support.run([MODEL_RUNNER]).stdout
    assert [path.name for path in folder.iterdir()] == ["model.thneed"]
    return support.Capture(folder / "model.thneed", result.stderr)


@pytest.fixture
def pictures(tmp_path):
    return support.write_frames(tmp_path / "pictures.bin", PICTURE, 30, seed=4)


def app_output(pictures):
    support.run([MODEL_RUNNER, pictures, pictures.with_name("app.bin")])
    return pictures.with_name("app.bin").read_bytes()


def failure(*arguments, status=1, **options):
    result = support.run([support.REPLAY, *arguments], check=False, **options)
    assert result.returncode == status, result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def test_capture_says_what_it_found(classifier):
    for phrase in (
        "7 launches",
        "input0: 784 bytes",
        "output0: 40 bytes",
        "state 0 bytes",
        "16 frames verified",
    ):
        assert phrase in classifier.stderr
    assert support.WARNING not in classifier.stderr


@pytest.mark.parametrize("submission", ["plain", "gated", "command_buffer"])
def test_every_way_of_submitting_gives_the_apps_bytes(submission, classifier, pictures, tmp_path):
    model = ModelFile.read(classifier.model)
    model.header["targets"][0]["submission"] = submission
    replayed = support.replay(model.write(tmp_path / "copy.thneed"), pictures)
    support.assert_same_bytes(replayed, app_output(pictures), 40)


def test_binaries_spare_the_compiler_even_with_an_empty_cache(classifier, pictures, tmp_path):
    env = {"POCL_CACHE_DIR": tmp_path / "cache", "POCL_DEBUG": "llvm"}
    with_binaries = support.run([support.REPLAY, classifier.model, pictures], env)
    model = ModelFile.read(classifier.model)
    model.header["targets"][0]["driver"] = "another"
    env["POCL_CACHE_DIR"] = tmp_path / "second cache"
    from_source = support.run([support.REPLAY, model.write(tmp_path / "copy.thneed"), pictures], env)
    assert "from source" in from_source.stderr and "llvm_codegen" in from_source.stderr
    assert "from source" not in with_binaries.stderr and "llvm_codegen" not in with_binaries.stderr
    assert with_binaries.stdout == from_source.stdout


def test_weights_are_mapped_from_the_file(captured, tmp_path):
    model, frames, results = captured("equal_weights").model, tmp_path / "frames", tmp_path / "results"
    os.mkfifo(frames)
    os.mkfifo(results)
    with (
        subprocess.Popen([support.REPLAY, model, frames, "-o", results]) as replay,
        open(frames, "wb", buffering=0) as writer,
        open(results, "rb") as reader,
    ):
        writer.write(bytes(BLOCK))
        assert len(reader.read(BLOCK)) == BLOCK
        with open(f"/proc/{replay.pid}/maps") as maps:
            assert sum(str(model) in line and " rw-p " in line for line in maps) == 4


def test_summary_names_the_winner_and_stays_short(classifier, pictures):
    lines = support.run([support.REPLAY, classifier.model, pictures]).stdout.splitlines()
    winners = np.frombuffer(app_output(pictures), np.float32).reshape(-1, 10).argmax(axis=1)
    assert [int(re.search(r"float32\[10\].* at (\d+)$", line)[1]) for line in lines[:10]] == list(
        winners[:10]
    )
    assert lines[10:] == ["... and 20 more frames; -o FILE writes them all"]


@pytest.mark.parametrize("size", [0, PICTURE - 1, 3 * PICTURE + 1])
@pytest.mark.parametrize("through_pipe", [False, True])
def test_input_of_the_wrong_size_spares_an_older_output(size, through_pipe, classifier, tmp_path):
    frames, output = tmp_path / "frames.bin", tmp_path / "out.bin"
    frames.write_bytes(bytes(size))
    output.write_text("older")
    message = failure(
        classifier.model, "/dev/stdin" if through_pipe else frames, "-o", output, input="\0" * size
    )
    assert f"has {size} bytes, expected one or more whole frames of 784 bytes" in message
    assert output.read_text() == "older"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["frames.bin", "out.bin"]


def test_missing_files_are_named(classifier, pictures, tmp_path):
    assert "nothing.thneed: No such file" in failure(tmp_path / "nothing.thneed", pictures)
    assert "folder" in failure(tmp_path, pictures)
    assert "nothing.bin: No such file" in failure(classifier.model, tmp_path / "nothing.bin")
    assert "784 bytes" in failure(classifier.model)
    assert "cannot write" in failure(classifier.model, pictures, "-o", tmp_path / "no" / "out.bin")
    assert "No space left" in failure(classifier.model, pictures, "-o", "/dev/full")


def test_output_never_replaces_the_input(classifier, pictures):
    before = pictures.read_bytes()
    assert "another path" in failure(classifier.model, pictures, "-o", pictures)
    assert pictures.read_bytes() == before


def test_device_by_number_or_name(classifier, pictures):
    expected = app_output(pictures)
    for choice in ("0", "portable computing"):
        assert support.replay(classifier.model, pictures, "--device", choice) == expected
    assert "expected one of: 0 (" in failure(classifier.model, pictures, "--device", "abacus")
    assert "no OpenCL device" in failure(classifier.model, pictures, env={"OCL_ICD_VENDORS": "/nowhere.icd"})


def test_help_and_wrong_usage():
    assert "Example: replay" in support.run([support.REPLAY, "--help"]).stdout
    assert "--help" in failure(status=2)
    assert "--frames" in failure("model", "--frames", "few", status=2)
    for subcommand in re.findall(r"^  (\w+) ", support.run([support.THNEED, "--help"]).stdout, re.MULTILINE):
        assert f"Example: thneed {subcommand}" in support.run([support.THNEED, subcommand, "--help"]).stdout
    assert support.run([support.THNEED, "juggle"], check=False).returncode == 2


def test_long_run_shows_progress_and_leaves_nothing_when_interrupted(classifier, tmp_path):
    terminal, its_end = pty.openpty()
    command = [support.REPLAY, classifier.model, "/dev/zero", "--frames", "100M", "-o", tmp_path / "out.bin"]
    with subprocess.Popen(command, stderr=its_end) as replay:
        os.close(its_end)
        shown = os.read(terminal, 1000)
        replay.send_signal(signal.SIGTERM)
    os.close(terminal)
    assert re.search(rb"\d+ of 104857600 frames", shown)
    assert replay.returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())

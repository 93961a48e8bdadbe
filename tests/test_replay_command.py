"""The replay command, and the sample app from capture to replay."""

import os
import pty
import re
import select
import signal
import subprocess
from pathlib import Path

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


def test_weights_are_mapped_from_the_one_copy(captured, tmp_path):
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
            assert sum("memfd:thneed model" in line and " rw-p " in line for line in maps) == 4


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
    assert "expected one of: 0 (" in failure(classifier.model, pictures, "--device", "abacus", status=2)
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
    with subprocess.Popen(
        command, stderr=its_end, env=support.environment({"THNEED_PROGRESS": None})
    ) as replay:
        os.close(its_end)
        shown = b""
        while b" frames" not in shown and select.select([terminal], [], [], 60)[0]:
            shown += os.read(terminal, 1000)
        replay.send_signal(signal.SIGTERM)
    os.close(terminal)
    assert re.search(rb"\d+ of 104857600 frames", shown)
    assert replay.returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_pipes_stream_frame_by_frame_in_constant_memory(captured):
    app = captured("blocking")
    frame = app.random_frames(1)[0]
    expected = app.run([frame]).output
    command = [support.REPLAY, app.model, "-", "-o", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as replay:

        def kilobytes_after(frame_count):
            for _ in range(frame_count):
                replay.stdin.write(frame)
                assert replay.stdout.read(BLOCK) == expected
            return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{replay.pid}/status").read_text())[1])

        before, after = kilobytes_after(200), kilobytes_after(2000)
    assert replay.returncode == 0
    # A sanitizer holds on to freed memory.
    assert support.SANITIZER or after - before < 1000


def test_reader_that_leaves_takes_the_other_outputs_along(captured, tmp_path):
    model = captured("several_inputs_and_outputs").model
    command = [support.REPLAY, model, "/dev/zero", "-o", "output0=-", "-o", tmp_path / "rest.bin"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as replay:
        assert len(replay.stdout.read(BLOCK)) == BLOCK
    assert replay.returncode == -signal.SIGPIPE
    assert not list(tmp_path.iterdir())


def columns(data, sizes):
    frames = np.frombuffer(data, np.uint8).reshape(-1, sum(sizes))
    return np.split(frames, np.cumsum(sizes)[:-1], axis=1)


def test_named_files_mix_with_packed_ones(captured, tmp_path):
    app = captured("several_inputs_and_outputs")
    frames = app.unseen_frames()
    first, second, third = columns(b"".join(frames), app.inputs)
    expected = columns(app.run(frames).output, app.outputs)
    np.hstack([first, third]).tofile(tmp_path / "rest.bin")
    np.save(tmp_path / "second.npy", second)
    words = ["input1=second.npy", "rest.bin", "-o", "output0=first.npy", "-o", "others.bin"]
    support.run([support.REPLAY, app.model, *words], cwd=tmp_path)
    assert np.load(tmp_path / "first.npy").tobytes() == expected[0].tobytes()
    assert (tmp_path / "others.bin").read_bytes() == np.hstack(expected[1:]).tobytes()

    alone = support.run([support.REPLAY, app.model, *words[:2], "-o", "output2=third.bin"], cwd=tmp_path)
    assert (tmp_path / "third.bin").read_bytes() == expected[2].tobytes()
    assert alone.stdout == ""


def optional_port(app, kind):
    return next(port["name"] for port in support.read_header(app.model)[kind] if port.get("optional"))


def test_one_frame_of_an_optional_input_serves_the_whole_run(captured, tmp_path):
    app = captured("constant_parameter_upload")
    frames, name = app.random_frames(), optional_port(app, "inputs")
    one = support.write_frames(tmp_path / "one.bin", BLOCK, 1, seed=5)
    (tmp_path / "each.bin").write_bytes(one.read_bytes() * len(frames))
    held = app.replay(frames, f"{name}={one}")
    assert held == app.replay(frames, f"{name}={tmp_path / 'each.bin'}")
    assert held[-BLOCK:] != app.replay(frames)[-BLOCK:]


def test_optional_output_comes_when_named(captured, tmp_path):
    app = captured("round_trip")
    frames, hidden = app.random_frames(), tmp_path / "hidden.npy"
    assert app.replay(frames, "-o", f"{optional_port(app, 'outputs')}={hidden}") == app.run(frames).output
    assert len({row.tobytes() for row in np.load(hidden)}) == len(frames)


def test_file_names_may_hold_an_equals_sign(classifier, pictures, tmp_path):
    expected = app_output(pictures)
    for name in ("seed=4.bin", "input0=odd.bin"):
        (tmp_path / name).write_bytes(pictures.read_bytes())
    for source, word, target in [
        ("seed=4.bin", "rate=0.1.bin", "rate=0.1.bin"),
        ("input0=odd.bin", "./output0=odd.bin", "output0=odd.bin"),
        ("input0=seed=4.bin", "output0=a=b.bin", "a=b.bin"),
    ]:
        result = support.run([support.REPLAY, classifier.model, source, "-o", word], cwd=tmp_path)
        assert (tmp_path / target).read_bytes() == expected
        assert ("no output is called rate" in result.stderr) == word.startswith("rate")


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("inpt1=two", "no input is called inpt1, expected one of: input0, input1, input2"),
        ("all -o output7=out", "no output is called output7, expected one of: output0, output1, output2"),
        ("input1=two", "frames of 1536 bytes for input0, input2"),
        ("rest input1=two input1=two", "input1 is given twice"),
        ("rest input1=", "names no file"),
        ("all rest", "both packed inputs"),
        ("all input0=a input1=b input2=c", "all would hold nothing"),
        ("- input1=-", "expected at most one"),
        ("rest input1=two", "two has 2 frames, expected 3 as in rest"),
        ("rest input1=-", "standard input has 2 frames, expected 3"),
        ("/dev/zero input1=two", "/dev/zero goes on after 2 frames, expected it to end with two"),
        ("all --frames 4", "all has 3 frames, expected 4"),
        ("array.npy", "one array for 3 inputs"),
        ("all -o out.npy", "one array for 3 outputs"),
        ("all -o output0=out.npz", ".npz archive"),
        ("all -o output0=out -o output1=./out", "written twice"),
        ("rest input1=two -o output0=two", "another path"),
        ("all -o output0=out -o output1=/dev/full", "No space left"),
    ],
)
def test_files_that_do_not_add_up_are_named(words, phrase, captured, tmp_path):
    app = captured("several_inputs_and_outputs")
    support.write_frames(tmp_path / "all", app.frame_size, 3, seed=1)
    support.write_frames(tmp_path / "rest", app.frame_size - app.inputs[1], 3, seed=1)
    support.write_frames(tmp_path / "two", app.inputs[1], 2, seed=1)
    np.save(tmp_path / "array.npy", np.zeros(app.frame_size, np.uint8))
    before = set(tmp_path.iterdir())
    assert phrase in failure(app.model, *words.split(), cwd=tmp_path, input="\0" * 2 * app.inputs[1])
    assert set(tmp_path.iterdir()) == before

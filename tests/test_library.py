"""libthneed, through the C programs in tests/library."""

import json
import re

import pytest
import support
from apps.runner import APPS, BLOCK
from model_file import ModelFile

EVERY_WAY = [
    "blocking",
    "several_inputs_and_outputs",
    "rect_windows",
    "half_float_image",
    "image_ping_pong",
    "input_beside_weights",
    "overlapping_sub_buffers",
    "double_buffered",
    "round_trip",
    "changing_scalar",
    "ping_pong",
    "history_of_inputs",
    "delay_line_in_a_kernel",
    "state_written_rarely",
    "ring_and_ping_pong",
    "slice_fed_back",
    "large_scratch",
]


def run_on(program, app, *words, model=None, **options):
    frames = app.unseen_frames()
    app.run(frames)
    files = [model or app.model, app.save(frames), app.directory / "output.bin"]
    result = support.run([APPS / program, *files, *words], check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"PASSED.* [1-9]\d* test", result.stderr)
    return result.stdout


def edited(app, tmp_path, edit):
    model = ModelFile.read(app.model)
    edit(model.header)
    return model.write(tmp_path / "edited.thneed")


@pytest.mark.parametrize("name", EVERY_WAY)
def test_every_way_of_running_gives_the_apps_bytes(name, captured):
    run_on("every_way", captured(name))


def test_every_way_of_running_behind_a_gate(captured, tmp_path):
    app = captured("large_scratch")
    model = edited(app, tmp_path, lambda header: header["targets"][0].update(submission="gated"))
    run_on("every_way", app, model=model)


@pytest.mark.parametrize(
    ("contract", "name"),
    [
        ("misuse_is_named_and_does_no_harm", "blocking"),
        ("bound_buffers_are_not_copied", "blocking"),
        ("bound_images_work", "image_2d"),
        ("frame_waits_for_the_callers_event", "blocking"),
        ("observer_may_run_another_session_but_not_its_own", "blocking"),
        ("damaged_state_changes_nothing", "ping_pong"),
        ("released_memory_goes_back_to_the_system", "large_scratch"),
        ("second_session_adds_no_copy_of_the_weights", "equal_weights"),
        ("caller_supplies_the_host_step", "layer_on_the_host"),
    ],
)
def test_contract(contract, name, captured):
    run_on("contracts", captured(name), contract)


def test_failed_run_needs_a_reset(captured, tmp_path):
    def fail_in_the_second_frame(header):
        header["phases"] = 2
        header["inputs"].append(
            {"name": "odd", "size": header["blobs"][0]["size"], "optional": True, "initial": 0}
        )
        arguments = [{"view": 0}, {"view": 0}, {"input": 1}]
        header["commands"].append(
            header["commands"][1] | {"kernel": "scramble", "arguments": arguments, "phase": 1}
        )
        del header["frames"]

    app = captured("blocking")
    run_on(
        "contracts", app, "failed_run_needs_a_reset", model=edited(app, tmp_path, fail_in_the_second_frame)
    )


def test_memory_reports(captured):
    lines = run_on("contracts", captured("blocking"), "prints_reports").splitlines()
    plain, on_device = [json.loads(line) for line in lines if line.startswith("{")]
    assert [plain["totals"][role] for role in ("weights", "state", "scratch")] == [BLOCK, 0, 2 * BLOCK]
    assert plain["totals"]["total"] == 3 * BLOCK + plain["totals"]["programs"] > 3 * BLOCK
    assert [row["size"] for row in plain["objects"]] == [BLOCK] * 3
    assert plain["launches"] == [
        {"launch": 0, "kernel": "blend", "weights": BLOCK, "state": 0, "scratch": 2 * BLOCK, "local": 0}
    ]
    assert "device" not in plain
    assert on_device["device"]["global_memory"] >= on_device["device"]["largest_allocation"] > 0
    assert on_device["host"]["total"] > on_device["host"]["process_resident"] > 0
    assert f"  driver              {on_device['device']['driver']}" in lines
    assert ["0", "blend", "1024", "0", "2048", "0"] in [line.split() for line in lines]


@pytest.fixture
def giant(captured, tmp_path):
    size = 1 << 39
    allocation = {"size": size, "ranges": [{"size": size, "role": "scratch"}]}
    return edited(captured("blocking"), tmp_path, lambda header: header["allocations"].append(allocation))


def test_memory_failure_carries_the_report(giant, captured, tmp_path):
    (tmp_path / "chosen").mkdir()
    run_on("contracts", captured("blocking"), "memory_failure_carries_the_report", model=giant, cwd=tmp_path)
    (dump,) = (tmp_path / "chosen").iterdir()
    assert re.fullmatch(r"thneed-memory-\d{8}T\d{6}Z-\w+\.txt", dump.name)
    assert re.search(rf"allocation 3 .*scratch +{(1 << 39) + 2 * BLOCK}\n", dump.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    ("env", "dumps", "words"),
    [
        ({"THNEED_DUMP_DIR": "."}, 1, "the memory report is in"),
        ({"THNEED_DUMP_DIR": ".", "THNEED_DUMP": 0}, 0, "of scratch\n"),
        ({"THNEED_DUMP_DIR": "missing"}, 0, "cannot be written to missing"),
    ],
)
def test_dump_follows_the_environment_and_never_hides_the_error(env, dumps, words, giant, tmp_path):
    frames = support.write_frames(tmp_path / "frames.bin", BLOCK, 1, seed=1)
    result = support.run([support.REPLAY, giant, frames], env, check=False, cwd=tmp_path)
    assert result.returncode == 1
    assert f"allocation 3 ({1 << 39} bytes)" in result.stderr
    assert words in result.stderr
    assert len(list(tmp_path.glob("thneed-memory-*"))) == dumps


def test_file_is_replaced_while_in_use(captured, tmp_path):
    app = captured("equal_weights")
    model = edited(app, tmp_path, lambda header: None)
    run_on("replacement", app, captured("blocking").model, model=model)

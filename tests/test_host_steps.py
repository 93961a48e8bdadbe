"""replay runs a model with host steps through a shared object, which it first checks against the app."""

import shutil

import pytest
import support
from apps.runner import APPS

STEP = APPS / "libhost_step.so"


def replay(app, model, folder, step=STEP, env=None):
    output = folder / "replayed.bin"
    command = [support.REPLAY, model, app.save(app.unseen_frames()), "--step", step, "-o", output]
    result = support.run(command, env, check=False)
    assert output.exists() == (result.returncode == 0)
    return result


@pytest.mark.parametrize(
    "name",
    [
        "mean_returns_as_scalar",
        "layer_on_the_host",
        "layer_in_a_map",
        "layer_in_two_maps",
        "two_host_steps",
        "look_alike_stages",
    ],
)
def test_step_gives_the_apps_bytes(name, captured):
    app = captured(name)
    assert "--step" in app.messages
    app.assert_replays("--step", STEP)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("last byte", "stage 1: 1 of the"), ("code", "failed in stage 1, with 7"), ("crash", "libhost_step.so")],
)
def test_wrong_step_is_refused(fault, message, captured, tmp_path):
    app = captured("layer_on_the_host")
    result = replay(app, app.model, tmp_path, env={"STEP_FAULT": fault})
    assert result.returncode > 0
    assert message in result.stderr


def test_step_without_recorded_values_runs_unchecked(captured, tmp_path):
    app = captured("layer_on_the_host")
    result = replay(app, shutil.copy(app.model, tmp_path), tmp_path)
    assert result.returncode == 0
    assert "is not checked" in result.stderr


@pytest.mark.parametrize("source", ["two_host_steps", None])
def test_values_of_another_model_or_damaged_ones_are_refused(source, captured, tmp_path):
    app = captured("layer_on_the_host")
    model = shutil.copy(app.model, tmp_path)
    values = captured(source or "layer_on_the_host").model.with_suffix(".thneed.steps").read_bytes()
    (tmp_path / "model.thneed.steps").write_bytes(values if source else values[:-1])
    result = replay(app, model, tmp_path)
    assert result.returncode > 0
    assert "model.thneed.steps" in result.stderr


@pytest.mark.parametrize(
    ("name", "step", "message"),
    [
        ("blocking", STEP, "no host step"),
        ("layer_on_the_host", APPS / "libmock_layer.so", "does not export thneed_host_step"),
        ("layer_on_the_host", "absent.so", "cannot load the step"),
    ],
)
def test_step_that_does_not_fit(name, step, message, captured, tmp_path):
    app = captured(name)
    assert message in replay(app, app.model, tmp_path, step).stderr

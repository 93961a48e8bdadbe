"""Captured habits, optimized with every pass, against their apps. THNEED_TEST_ALL_HABITS=1 takes them all."""

import os

import pytest
from optimize.models import optimize
from test_habits import EXACT
from test_library import run_on

SAMPLE = ["binary_only", "image_ping_pong", "delay_line_in_a_kernel"]


def optimized(app, directory, *options):
    result = optimize(app.model, *options, output=directory / "optimized.thneed")
    result.assert_nothing_refuted()
    return result


@pytest.mark.parametrize("name", EXACT if os.environ.get("THNEED_TEST_ALL_HABITS") else SAMPLE)
def test_optimized_habit_gives_the_apps_bytes(name, captured, tmp_path):
    app = captured(name)
    model = optimized(app, tmp_path).path
    app.assert_layout(model)
    app.assert_replays(model=model)


@pytest.mark.thorough
def test_library_runs_an_optimized_model_in_every_way(captured, tmp_path):
    app = captured("changing_scalar")
    run_on("every_way", app, model=optimized(app, tmp_path).path)


def test_caller_still_supplies_the_host_step(captured, tmp_path):
    app = captured("layer_on_the_host")
    # The contract looks for the kernels' names in a message.
    model = optimized(app, tmp_path, "--skip", "widen,bake").path
    run_on("contracts", app, "caller_supplies_the_host_step", model=model)

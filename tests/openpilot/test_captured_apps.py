"""Exports of captured apps give the apps' bytes. THNEED_TEST_ALL_HABITS=1 takes all the habits."""

import os
import re

import pytest
import support
from openpilot.commands import FORMS, assert_exports, refusal
from optimize.models import CHANNEL_TYPES, RGBA
from test_habits import EXACT

SAMPLE = [
    "several_inputs_and_outputs",
    "included_headers",
    "overlapping_sub_buffers",
    "changing_scalar",
    "null_pointers",
    "round_trip",
    "ping_pong",
    "half_float_image",
    "binary_only",
    "image_3d",
    "ring_of_uploads",
]
FORMATS = [(RGBA, CHANNEL_TYPES[name]) for name in ("float16", "float32")]


def missing_feature(name, header, options):
    images = [view["image"] for view in header["views"] if "image" in view]
    if header["phases"] > 1:
        return "phases"
    if any((image["channel_order"], image["channel_type"]) not in FORMATS for image in images):
        return "image"
    if not options and any(program.get("linked") for program in header["programs"]):
        return "linked"
    # The adapter does not understand a kernel that chooses an axis as it runs.
    return "global offset" if name == "three_dimensions" else None


@pytest.mark.sampled(one_in=11)
@pytest.mark.parametrize("name", EXACT if os.environ.get("THNEED_TEST_ALL_HABITS") else SAMPLE)
def test_habit_is_exported_exactly_or_refused_by_name(name, captured, tmp_path):
    app = captured(name)
    frames = app.unseen_frames()
    expected = app.run(frames).output
    for options in FORMS.values():
        if feature := missing_feature(name, support.read_header(app.model), options):
            message = refusal(app.model, "openpilot", *options, directory=tmp_path)
            assert re.search(rf"launch \d+.*{feature}", message), message
        else:
            assert_exports(app.model, app.save(frames), expected, *options, directory=tmp_path)


def test_model_runner(tmp_path):
    app = support.BUILD / "model_runner"
    model = support.capture([app], tmp_path / "model.thneed").model
    inputs, output = support.write_frames(tmp_path / "input.bin", 784, 20, seed=1), tmp_path / "output.bin"
    support.run([app, inputs, output])
    for options in FORMS.values():
        assert_exports(model, inputs, output.read_bytes(), *options)

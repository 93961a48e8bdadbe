"""The habits of frameworks on phones and on Intel's drivers, over a layer that has their extensions."""

import pytest
import support
from apps.runner import APPS, all_habits, habit, lines_with
from test_refusals import assert_refused

LAYER = {"OPENCL_LAYERS": APPS / "libembedded_layer.so"}
REFUSED = {
    "kernel_that_follows_pointers": "follows pointers",
    "unaligned_addresses_inside_svm": "from byte 3084.*needs a multiple",
    "opaque_import": "no dma-buf",
    "recording_that_relies_on_an_old_update": "updated in other places",
}
EXACT = [
    name
    for name, entry in all_habits().items()
    if entry["family"] in ("pointers", "embedded") and name not in REFUSED
]


@pytest.mark.parametrize("name", EXACT)
def test_replays_on_a_plain_driver(name, tmp_path):
    app = habit(name, tmp_path, LAYER)
    stderr = app.capture(app.random_frames(12))
    assert not support.read_header(app.model).get("warnings"), stderr
    app.assert_layout()
    app.assert_replays()


@pytest.mark.sampled(one_in=3)
@pytest.mark.parametrize("name", EXACT)
def test_model_stands_while_the_app_is_watched(name, tmp_path):
    app = habit(name, tmp_path, LAYER)
    frames = app.random_frames(150)
    stderr = app.run(
        frames, support.capture_env(app.model, {"APP_AWAITS": app.model, "THNEED_FRAMES": 12})
    ).stderr
    assert len(lines_with("wrote", stderr)) == 1
    assert "withdrew" not in stderr
    app.assert_replays()


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_followed_is_named(name, tmp_path):
    app = habit(name, tmp_path, LAYER)
    assert_refused(app, app.record(), REFUSED[name])


def test_replay_gives_the_apps_hints(tmp_path):
    app = habit("hints", tmp_path, LAYER)
    app.capture()
    command = [support.REPLAY, app.model, app.save(app.random_frames())]
    given = support.run(command, LAYER)
    assert lines_with("embedded layer", given.stderr) == [
        "embedded layer: performance 0x40c3",
        "embedded layer: priority 4",
    ]
    assert support.run(command, LAYER | {"EMBEDDED_DENIES_HINTS": 1}).stdout == given.stdout


def test_binary_caches_are_switched_off_unless_the_user_says_otherwise(tmp_path):
    env = support.capture_env(tmp_path / "model.thneed", {"PYOPENCL_NO_CACHE": "0"})
    assert support.run(["printenv", "CLESPERANTO_NO_CACHE", "PYOPENCL_NO_CACHE"], env).stdout == "1\n0\n"

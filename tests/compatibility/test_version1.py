"""Files of format version 1, which every later version must load and replay. Never change them."""

import re

import pytest
import support
from compatibility.fixtures import FOLDER, run_model
from drivers.moves import OCLGRIND, POCL, only

MODELS = sorted(FOLDER.glob("*.thneed"))

# What a driver says that cannot run them. They have been loaded by then.
OUT_OF_REACH = {"binary_only": b"no source", "intermediate_language": b"in an intermediate language"}

# Keys that the format has in several places, or that it does not spell out.
PLACES = """
    programs.options programs.units.options allocations.image views.image.row_pitch views.offset
    allocations.ranges.offset allocations.ranges.blob inputs.stage outputs.stage inputs.optional
    outputs.optional inputs.feedback.offset commands.offset commands.local commands.stage
    commands.arguments.input
    commands.arguments.local commands.source.row_pitch commands.source.slice_pitch commands.source.origin
    commands.target.row_pitch commands.target.slice_pitch commands.target.origin
    allocations.access=read allocations.access=write targets.platform= programs.units.kind=source
"""
TYPES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
IMAGE_TYPES = range(0x10F1, 0x10F7)
# The default access is never written.
UNUSED = {"read_write"}


def features(value, path=""):
    """Each path of keys, and each with its value."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from features(child, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for child in value:
            yield from features(child, path)
    else:
        yield from (path, f"{path}={value}")


def documented_words():
    text = (support.ROOT / "docs/format.md").read_text()
    quoted = re.findall(r"`([^`]+)`", text[text.index("## Header") : text.index("## Limits")])
    # A sampler's three numbers have no keys.
    quoted = [re.sub(r"\[normalized.*\]", "", piece) for piece in quoted]
    return set(re.findall(r"\b[a-z][a-z0-9_]+\b", " ".join(quoted))) - {"true"}


def test_models_cover_the_format():
    found = {feature for model in MODELS for feature in features(support.read_header(model))}
    words = {word for feature in found for word in re.split("[.=]", feature)}
    assert documented_words() - words == UNUSED
    wanted = PLACES.split() + [f"outputs.type={name}" for name in TYPES.split()]
    wanted += [f"views.image.type={number}" for number in IMAGE_TYPES]
    assert [place for place in wanted if not any(re.match(rf"{place}(\.|$)", it) for it in found)] == []


# PoCL builds the sources, and Oclgrind takes the binaries if it has their version.
@pytest.mark.parametrize("driver", [POCL, OCLGRIND], ids=["pocl", "oclgrind"])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.stem)
def test_replays(model, driver):
    result = run_model(model, only(driver))
    if result.returncode == 1 and model.stem in OUT_OF_REACH and OUT_OF_REACH[model.stem] in result.stderr:
        pytest.skip(result.stderr.decode())
    assert result.returncode == 0, result.stderr.decode()
    support.assert_same_bytes(result.stdout, model.with_suffix(".expected").read_bytes())


@pytest.mark.parametrize("name", ["ring_and_ping_pong", "later_capture", "later_keys", "generated_frames"])
def test_recorded_frames_and_hashes_keep_their_meaning(name):
    support.run([support.THNEED, "verify", FOLDER / f"{name}.thneed"], only(OCLGRIND))

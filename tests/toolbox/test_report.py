import json
import re

import numpy as np
import pytest
from openpilot.files import DATA
from optimize.models import Model
from toolbox.chains import as_json, thneed
from toolbox.looking import assert_fails, assert_help_names, drivers, talker
from toolbox.reported import (
    ITEMS,
    MARKUP,
    REPAIRED_SOURCE,
    SOURCE,
    full_of_markup,
    in_parts,
    residual,
    write_page,
)

RESIDUAL_EDGES = {(0, 1), (1, 2), (2, 3), (0, 3), (3, 4), (4, 5)}


def data_of(model, directory, *options):
    return as_json("report", model.file.write(directory / "model.thneed"), *options)


def data_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text())[1])


def edges(data, carried=False):
    return {
        (writer, edge["reader"])
        for edge in data["edges"]
        for writer in range(edge["first_writer"], edge["last_writer"] + 1)
        if edge["carried"] == carried
    }


def test_edges_lead_from_the_last_writer(tmp_path):
    data = data_of(residual(), tmp_path)
    assert edges(data) == RESIDUAL_EDGES
    assert edges(data, carried=True) == {(4, 4)}
    assert [command["weights"] for command in data["commands"]] == [0, 0, 4 * ITEMS, 0, 0, 0]
    reused = [(value["writer"], value["last_reader"]) for value in data["values"] if value["object"] == 1]
    assert reused == [(1, 2), (3, 4)]
    assert all(command["seconds"] > 0 for command in data["commands"] if command["op"] == "launch")
    assert data["notes"] == []


def test_edges_follow_bytes_within_a_buffer(tmp_path):
    data = data_of(in_parts(4, 2), tmp_path)
    assert {edge for edge in edges(data) if edge[0]} == {(1, 5), (2, 5), (3, 6), (4, 6), (5, 7), (6, 7)}


def test_state_is_followed_through_a_rotation(tmp_path):
    model = Model(SOURCE)
    old, new = (model.state(np.zeros(ITEMS, np.float32)) for _ in range(2))
    model.rotate(old, new)
    model.launch("add", ITEMS, new, old, model.input(np.float32, ITEMS))
    model.output(new)
    assert edges(data_of(model, tmp_path), carried=True) == {(1, 1)}


def test_each_phase_has_its_edges(tmp_path):
    model = Model(SOURCE)
    x, y = model.input(np.float32, ITEMS), model.scratch(np.float32, ITEMS)
    for model.phase in (0, 1):
        model.launch("scale", ITEMS, y, x, np.float32(model.phase + 2))
    model.phase = None
    model.output(y)
    assert edges(data_of(model, tmp_path)) == {(0, 1), (0, 2), (1, 3), (2, 3)}


def test_without_a_device_there_is_a_page_without_times(tmp_path):
    model, page = residual().file.write(tmp_path / "model.thneed"), tmp_path / "report.html"
    result = thneed("report", model, "-o", page, "--json", env=drivers(tmp_path))
    data = data_in(page)
    assert data == json.loads(result.stdout)
    assert data["timing"] is None
    assert "has no times" in data["notes"][0]
    assert "has no times" in result.stderr
    assert edges(data) == RESIDUAL_EDGES


def test_foreign_binaries_give_a_page_without_times(tmp_path):
    model = residual()
    model.header["targets"] = [{"platform": "Other", "device": "Other", "driver": "1"}]
    model.header["programs"] = [{"binaries": [{"target": 0, "blob": model.file.add_blob(b"binary")}]}]
    data = data_of(model, tmp_path)
    assert (data["timing"], len(data["notes"])) == (None, 1)
    assert edges(data) >= {(0, 1), (4, 5)}


def test_it_times_the_given_input_or_runs_nothing(tmp_path):
    model, frames = talker(tmp_path / "model.thneed"), tmp_path / "input.bin"
    frames.write_bytes(np.int32(4321).tobytes())
    result = thneed("report", model, frames, "--frames", 3, "--json")
    assert "saw 4321" in result.stderr
    assert json.loads(result.stdout)["timing"]["frames"] == 3
    assert "saw" not in thneed("report", model, "--no-run", "--json").stderr


@pytest.mark.parametrize("name", ["snpe", "tinygrad"])
def test_openpilot_files(name):
    data = as_json("report", DATA / f"{name}.thneed")
    readers = {reader for _, reader in edges(data)}
    assert data["commands"][-1]["op"] == "read"
    assert len(data["commands"]) - 1 in readers


def test_no_text_of_the_model_is_markup(tmp_path):
    page = write_page(full_of_markup(), tmp_path, "--no-run")
    text, data = page.read_text(), data_in(page)
    assert (text.count("</script"), text.count("<img"), text.count("<!--")) == (2, 0, 0)
    assert data["programs"][0]["units"][0]["source"] == REPAIRED_SOURCE
    assert [data["commands"][1]["kernel"], data["inputs"][0]["name"], *data["warnings"]] == [MARKUP] * 3


def test_mistakes_leave_files_as_they_are(tmp_path):
    model, page = residual().file.write(tmp_path / "model.thneed"), tmp_path / "report.html"
    page.write_text("old")
    assert_fails(2, "expected -o FILE or --json", "report", model)
    assert_fails(2, "would replace", "report", model, "-o", model)
    assert_fails(2, "excludes --device", "report", model, "-o", page, "--no-run", "-d", "0")
    assert_fails(1, "absent", "report", tmp_path / "absent", "-o", page)
    assert_fails(1, "absent", "report", model, "-o", tmp_path / "absent" / "report.html")
    assert_fails(2, "absent", "report", model, "-o", page, "--device", "absent")
    assert page.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [model, page]


def test_help():
    assert_help_names("report", "--output", "--frames", "--no-run", "--device")

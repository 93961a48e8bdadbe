"""The models for tests/library/meddling.c."""

import os
import re

import numpy as np
import pytest
import support
from apps.runner import APPS
from optimize.models import Model

SIZE = 1 << 16
IMAGE_2D_ARRAY = 0x10F3


def check(name, file, directory):
    path = file.write(directory / "model.thneed")
    os.utime(path, (0, 0))
    result = support.run([APPS / "meddling", path, name], check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"PASSED.* 1 test", result.stderr)


@pytest.mark.parametrize("is_direct", [False, True])
def test_objects_are_free_between_stages(is_direct, tmp_path):
    model = Model()
    given, early, late = [model.scratch(np.uint8, SIZE) for _ in range(3)]
    model.upload(given, preserved=not is_direct)
    model.copy(early, given)
    model.stage = 1
    model.copy(late, given)
    model.output(late)
    model.output(early)
    for command in model.header["commands"]:
        command["direct"] = is_direct
    check("objects_are_free_between_stages", model.file, tmp_path)


def test_host_step_may_work_in_an_output_that_is_fed_back(tmp_path):
    model = Model()
    model.output(model.input(np.uint8, SIZE))
    fed = model.upload(
        model.scratch(np.uint8, SIZE), feedback={"output": 0}, initial=model.file.add_blob(bytes(SIZE))
    )
    model.stage = 1
    model.output(fed)
    check("host_step_may_work_in_an_output_that_is_fed_back", model.file, tmp_path)


def test_output_that_is_fed_back_may_be_hidden_from_the_host(tmp_path):
    model = Model()
    copied = model.scratch(np.uint8, SIZE)
    model.copy(copied, model.input(np.uint8, SIZE))
    model.output(copied)
    model.header["commands"][-1]["direct"] = True
    initial = model.file.add_blob(bytes(SIZE))
    model.output(model.upload(model.scratch(np.uint8, SIZE), feedback={"output": 0}, initial=initial))
    check("output_that_is_fed_back_may_be_hidden_from_the_host", model.file, tmp_path)


@pytest.mark.parametrize(
    "name", ["state_outlives_a_change_of_the_file", "daemon_may_reopen_its_standard_input"]
)
def test_file_of_a_model_with_state(name, tmp_path):
    model = Model()
    model.upload(model.output(model.state(np.ones(SIZE, np.uint8))))
    check(name, model.file, tmp_path)


def test_layers_are_not_rows(tmp_path):
    model = Model()
    model.input(np.uint8, 8 * 4 * 4, image=(8, 4))
    model.header["views"][0]["image"]["type"] = IMAGE_2D_ARRAY
    check("layers_are_not_rows", model.file, tmp_path)

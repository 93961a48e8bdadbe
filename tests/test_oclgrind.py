"""Models move between Debian's two drivers."""

import pytest
from drivers.moves import OCLGRIND, POCL, assert_moves_to, assert_refused_on, capture_on

HABITS = [
    "blocking",
    "accumulator",
    "sub_buffers",
    "image_2d",
    "struct_argument",
    "local_and_constant_memory",
    "included_headers",
    "one_name_in_several_programs",
]


@pytest.mark.parametrize("name", HABITS)
def test_pocl_model_is_rebuilt_on_oclgrind(name, tmp_path):
    assert_moves_to(OCLGRIND, capture_on(POCL, name, tmp_path))


@pytest.mark.parametrize("name", ["blocking", "ping_pong"])
def test_oclgrind_model_is_rebuilt_on_pocl(name, tmp_path):
    assert_moves_to(POCL, capture_on(OCLGRIND, name, tmp_path))


def test_model_without_source_is_refused_by_name(tmp_path):
    # The direct run before the capture fills the app's cache, so the capture sees only a binary.
    app = capture_on(POCL, "binary_only", tmp_path)
    assert_refused_on(OCLGRIND, app, app.model)

"""A model's reservations about its results reach whoever takes values from it."""

import pytest
import support
from toolbox.chains import COUNT, chain, thneed

RESERVATION = "the kernels are not deterministic"


@pytest.mark.parametrize("name", ["verify", "diff", "minmax", "extract"])
def test_stored_warning_is_repeated(name, tmp_path):
    model = chain()
    model.header["warnings"] = [RESERVATION]
    path = model.save(tmp_path / "model.thneed")
    frames = support.write_float_frames(tmp_path / "input.bin", COUNT, 2, seed=1)
    rest = {
        "verify": [],
        "diff": [path],
        "minmax": [frames],
        "extract": ["--tensor", "0:0", "-o", tmp_path / "out"],
    }
    assert RESERVATION in thneed(name, path, *rest[name]).stderr

"""Every truncation and every flipped bit of a model gives a refusal, or the same model."""

from pathlib import Path

import pytest
import support
from model_file import PREFIX, ModelFile

MODELS = Path(__file__).parent.parent / "compatibility/version1"


@pytest.mark.parametrize("name", ["small", "binary_only"])
def test_only_padding_can_change_unnoticed(name):
    path = MODELS / f"{name}.thneed"
    header_size = PREFIX.unpack_from(path.read_bytes())[2]
    guarded = PREFIX.size + header_size + sum(blob["size"] for blob in ModelFile.read(path).header["blobs"])
    assert int(support.run([support.BUILD / "tests/damage", path]).stdout) == 8 * guarded

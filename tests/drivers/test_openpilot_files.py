"""openpilot's files on PoCL 7 and Intel's CPU runtime."""

import pytest
import support
from drivers import moves
from openpilot.commands import SAMPLE_INPUT, expected_of, sample
from openpilot.files import ERAS
from openpilot.on_any_driver import *  # noqa: F403


@pytest.fixture(params=["pocl7", "intel"])
def driver(request):
    return moves.only(moves.installed(request.param))


@pytest.mark.thorough
@pytest.mark.parametrize("era", ERAS)
def test_sample_survives_every_pass_of_the_optimizer(era, tmp_path):
    optimized = tmp_path / "optimized.thneed"
    support.run([support.THNEED, "optimize", sample(era, tmp_path), "-o", optimized, "--ignore-timing"])
    support.assert_same_bytes(support.replay(optimized, SAMPLE_INPUT), expected_of(era))

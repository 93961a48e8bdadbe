"""Random sequences of OpenCL operations give the same bytes directly and through capture and replay.

THNEED_TEST_SEEDS sets how many apps are tried, and THNEED_TEST_FIRST_SEED where they start.
"""

import json
import os

import pytest
import support
from apps.runner import APPS, App

FIRST_SEED = int(os.environ.get("THNEED_TEST_FIRST_SEED", "0"))
SEEDS = int(os.environ.get("THNEED_TEST_SEEDS", "25"))


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEEDS))
def test_random_app_replays_exactly(seed, tmp_path):
    command = [APPS / "random_app", seed]
    app = App(command, directory=tmp_path, **json.loads(support.run(command).stdout))
    # Buffers that swap roles can take six frames to return to their places.
    app.capture(app.random_frames(14))
    app.assert_layout()
    app.assert_replays()

"""The fuzzers' seeds and findings, without libFuzzer. A target aborts when one of its checks fails."""

from pathlib import Path

import pytest
import support

INPUTS = Path(__file__).parent / "inputs"

# A part of the message for each input that is refused. All others are accepted.
REFUSALS = {
    "model/seed_prefix": '"data_size" is missing',
    "journal/seed_whole": "launched no kernel",
    "journal/write_before_a_drifting_view": "its region lies outside the view",
}


@pytest.mark.parametrize("name", sorted(str(path.relative_to(INPUTS)) for path in INPUTS.glob("*/*")))
def test_verdict(name):
    target = support.BUILD / "tests" / f"fuzz_{Path(name).parent}"
    assert REFUSALS.get(name, "accepted") in support.run([target, INPUTS / name]).stdout

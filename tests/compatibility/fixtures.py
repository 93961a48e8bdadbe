"""Where the models of format version 1 are, and how to run one."""

import subprocess
from pathlib import Path

import support

FOLDER = Path(__file__).parent / "version1"


def run_model(model, env=None):
    """Runs it on the inputs beside it, and gives the CompletedProcess."""
    return subprocess.run(
        [support.BUILD / "tests/run_model", model],
        input=model.with_suffix(".input").read_bytes(),
        env=support.environment(env),
        capture_output=True,
        timeout=support.TIMEOUT,
    )

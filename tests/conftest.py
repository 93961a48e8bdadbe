import functools
import os

import pytest

pytest.register_assert_rewrite("support", "apps.runner", "optimize.models", "openpilot")

# Capture settings left in a developer's shell would change what the tests see.
for variable in ("OUTPUT", "FRAMES", "JOURNAL_LIMIT", "KEEP_JOURNAL", "LAYER", "DRIVER"):
    os.environ.pop(f"THNEED_{variable}", None)


@pytest.fixture(scope="session")
def captured(tmp_path_factory):
    """Gives a habit's app with its model, captured once for all the tests that only read it."""
    from apps.runner import habit

    @functools.cache
    def capture(name):
        app = habit(name, tmp_path_factory.mktemp(name))
        app.capture()
        return app

    return capture

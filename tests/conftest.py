import functools
import os
import signal

import pytest

pytest.register_assert_rewrite("support", "apps.runner", "optimize.models", "openpilot")

# Capture settings left in a developer's shell would change what the tests see.
for variable in ("OUTPUT", "FRAMES", "JOURNAL_LIMIT", "KEEP_JOURNAL", "LAYER", "DRIVER"):
    os.environ.pop(f"THNEED_{variable}", None)

# In the background or under nohup these are ignored, which children would inherit. A handler they do not.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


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

import fcntl
import functools
import hashlib
import os
import shutil
import signal
from collections import Counter

import pytest

pytest.register_assert_rewrite("support", "apps.runner", "optimize.models", "openpilot")

# Capture settings left in a developer's shell would change what the tests see.
for variable in (
    "OUTPUT",
    "FRAMES",
    "JOURNAL_LIMIT",
    "KEEP_JOURNAL",
    "LAYER",
    "DRIVER",
    "ACCEPT",
    "KEEP_INPUTS",
):
    os.environ.pop(f"THNEED_{variable}", None)

# How many lines of progress a command prints depends on how busy the machine is.
os.environ["THNEED_PROGRESS"] = "0"

# In the background or under nohup these are ignored, which children would inherit. A handler they do not.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, metavar="N", help="run every Nth test of each file")


def every_nth(items, group, step):
    """Keeps the first of each group, so that a sample leaves none out."""
    seen = Counter()
    for item in items:
        if seen[group(item)] % step(item) == 0:
            yield item
        seen[group(item)] += 1


def pytest_collection_modifyitems(config, items):
    from support import IS_THOROUGH

    def sampling_step(item):
        mark = item.get_closest_marker("sampled")
        return mark.kwargs["one_in"] if mark else 1

    kept = items
    if not IS_THOROUGH:
        kept = [item for item in kept if not item.get_closest_marker("thorough")]
        kept = every_nth(kept, lambda item: (item.path, item.originalname), sampling_step)
    kept = list(every_nth(kept, lambda item: item.path, lambda _: config.getoption("one_in")))
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives this worker a copy of the folder that make(folder) fills, which only the first worker runs."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def copy_of(key, make):
        folder = shared / hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        with open(folder.with_suffix(".lock"), "a+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if lock.seek(0, os.SEEK_END) == 0:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                lock.write("made")
        return shutil.copytree(folder, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)

    return copy_of


@pytest.fixture(scope="session")
def captured(made_once):
    """Gives a habit's app with its model and the capture's messages, for the tests that only read those."""
    from apps.runner import habit

    @functools.cache
    def capture(name, driver=None):
        env = driver and {"OCL_ICD_VENDORS": driver}

        def make(folder):
            app = habit(name, folder, env)
            (folder / "messages").write_text(app.capture())
            # The headers and caches that the app made must not be needed any more.
            shutil.rmtree(app.workplace)

        app = habit(name, made_once((name, driver), make), env)
        app.messages = (app.directory / "messages").read_text()
        return app

    return capture

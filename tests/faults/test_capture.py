"""Whichever call fails during a capture, the app runs on, and there is a right model or a message."""

import collections
import os
import random
import re

import pytest
import support
from apps.runner import BLOCK, habit, lines_with

FAULTY = support.BUILD / "faulty"
SHIM, DISTILLER, LAYER = "libcapture.so", "thneed", "libfailing_layer.so"
KINDS = ["memory", "io", "opencl"]
EVERY_FAULT = bool(os.environ.get("THNEED_TEST_EVERY_FAULT"))
SAMPLE = 3
FRAMES = 4
OLDER_MODEL = b"an older model"


class Trials:
    """One app, captured again and again over an older model."""

    def __init__(self, name, directory, module):
        self.app, self.module = habit(name, directory), module
        self.log = directory / "faults.log"
        self.frames, self.unseen = self.app.random_frames(FRAMES), self.app.unseen_frames()
        self.output, self.unseen_output = self.app.run(self.frames).output, self.app.run(self.unseen).output
        self.outcomes = collections.Counter()

    def environment(self, fault):
        env = {"FAULT": fault, "FAULT_IN": self.module, "FAULT_LOG": self.log}
        if self.module == LAYER:
            layers = [FAULTY / LAYER, support.SHIM.resolve(), FAULTY / "libretrying_layer.so"]
            return {**env, "OPENCL_LAYERS": ":".join(map(str, layers))}
        return {**env, "LD_PRELOAD": f"{support.SANITIZER} {FAULTY / SHIM}".strip()}

    def logged(self, word):
        return [
            line.split() for line in re.findall(f"^{self.module} {word} (.*)", self.log.read_text(), re.M)
        ]

    def capture(self, fault, env=None):
        """Checks what must hold after any failure. Gives stderr, and whether there is a new model."""
        app = self.app
        self.log.write_text("")
        app.model.write_bytes(OLDER_MODEL)
        app.journal.unlink(missing_ok=True)
        # This returns only when stderr is closed, so no process of the capture's is left.
        run = app.run(self.frames, support.capture_env(app.model, {**self.environment(fault), **(env or {})}))
        assert run.output == self.output
        files = {path.name for folder in (app.directory, app.workplace) for path in folder.glob("*thneed*")}
        assert files == {app.model.name} | ({app.journal.name} if "is kept" in run.stderr else set())
        written = app.model.read_bytes() != OLDER_MODEL
        assert written != (support.NO_MODEL in run.stderr)
        if written:
            support.assert_same_bytes(app.replay(self.unseen), self.unseen_output, BLOCK)
        return run.stderr, written

    def fail_each(self, kind, suffix="", check=lambda stderr, written: None):
        stderr, written = self.capture(None)
        assert written and support.WARNING not in stderr
        count = max(int(counts[KINDS.index(kind)]) for counts in self.logged("calls"))
        numbers = range(1, count + 1)
        seeded = random.Random(f"{self.app.command[1]} {self.module} {kind}{suffix}")
        for number in numbers if EVERY_FAULT else seeded.sample(numbers, SAMPLE):
            print(f"FAULT={kind}:{number}{suffix}")
            stderr, written = self.capture(f"{kind}:{number}{suffix}")
            check(stderr, written)
            # How often the distiller looks, and the shim polls, varies a little.
            self.outcomes[
                ("model" if written else "message") if self.logged("failed") else "not reached"
            ] += 1
        print(f"{self.app.command[1]}, {self.module}, {kind}{suffix}: {dict(self.outcomes)}")
        assert self.outcomes["model"] + self.outcomes["message"] > 0


@pytest.mark.parametrize("suffix", ["", "+"], ids=["once", "for_good"])
@pytest.mark.parametrize("kind", ["memory", "io"])
def test_failure_in_the_shim(kind, suffix, tmp_path):
    Trials("a_bit_of_everything", tmp_path, SHIM).fail_each(kind, suffix)


@pytest.mark.parametrize("kind", KINDS)
def test_failure_in_the_distiller(kind, tmp_path):
    Trials("accumulator", tmp_path, DISTILLER).fail_each(kind)


def test_failure_in_the_driver(tmp_path):
    trials = Trials("a_bit_of_everything", tmp_path, LAYER)

    def check(stderr, written):
        failed = [words[0] for words in trials.logged("failed")]
        is_the_apps = bool(lines_with("app: tries", stderr))
        if is_the_apps and failed != ["clSetUserEventStatus"]:
            assert written and support.WARNING not in stderr
        ((_, _, events),) = trials.logged("holds")
        assert int(events) == (failed == ["clReleaseEvent"] and not is_the_apps)

    trials.fail_each("opencl", check=check)


def test_driver_may_wait_for_a_callback_in_any_call(tmp_path):
    _, written = Trials("a_bit_of_everything", tmp_path, LAYER).capture(None, {"FAULT_CALLS_BACK": 1})
    assert written


def test_events_are_let_go_when_the_recording_ends_first(tmp_path):
    trials = Trials("a_bit_of_everything", tmp_path, LAYER)
    for limit in ("20K", "24K"):
        trials.capture(None, {"THNEED_JOURNAL_LIMIT": limit})
        assert trials.logged("holds") == [["0", "0", "0"]]

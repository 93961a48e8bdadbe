"""Whichever call fails during a capture, the app runs on, and there is a right model or a message."""

import collections
import os
import random
import re

import numpy as np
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
        assert files == {app.model.name} | ({app.journal.name} if "is kept as" in run.stderr else set())
        written = app.model.read_bytes() != OLDER_MODEL
        assert written != (support.NO_MODEL in run.stderr or "nothing is written" in run.stderr)
        if written:
            support.assert_same_bytes(app.replay(self.unseen), self.unseen_output, BLOCK)
        return run.stderr, written

    def held(self):
        """Blocks, mappings, OpenCL objects and descriptors: the most that any of its processes left."""
        lines = [
            holds + count
            for holds, count in zip(self.logged("holds"), self.logged("descriptors"), strict=True)
        ]
        return np.max(np.array([[0] * 4, *lines], int), axis=0)

    def fail(self, fault, held):
        stderr, written = self.capture(fault)
        failed = [words[0] for words in self.logged("failed")]
        is_the_apps = bool(lines_with("app: tries", stderr))
        if is_the_apps and failed != ["clSetUserEventStatus"]:
            assert written and support.WARNING not in stderr
        # What cannot be released stays, as does a descriptor that cannot be told from one of the app's.
        unreleased = 0 if is_the_apps else sum(name.startswith("clRelease") for name in failed)
        unknown = 2 if fault.startswith("io") and fault.endswith("+") else 0
        assert all(self.held() <= held + [0, 0, unreleased, unknown])
        assert all(int(holds[2]) >= 0 for holds in self.logged("holds"))
        # How often the distiller looks, and the shim polls, varies a little.
        return "not reached" if not failed else "model" if written else "message"

    def fail_each(self, kind, suffix=""):
        stderr, written = self.capture(None)
        assert written and support.WARNING not in stderr
        held = self.held()
        assert held[2] == 0
        numbers = range(1, 1 + max(int(counts[KINDS.index(kind)]) for counts in self.logged("calls")))
        seeded = random.Random(f"{self.module} {kind}{suffix}")
        outcomes, problems = collections.Counter(), []
        for number in numbers if EVERY_FAULT else seeded.sample(numbers, SAMPLE):
            print(fault := f"{kind}:{number}{suffix}")
            try:
                outcomes[self.fail(fault, held)] += 1
            except AssertionError as problem:
                problems.append(f"FAULT={fault} {self.logged('failed')[:1]}: {problem}")
        print(f"faults in {self.module}, {kind}{suffix}: {dict(outcomes)}")
        assert not problems, "\n".join(problems)
        assert outcomes["model"] + outcomes["message"] > 0


@pytest.mark.parametrize("suffix", ["", "+"], ids=["once", "for_good"])
@pytest.mark.parametrize("kind", ["memory", "io"])
def test_failure_in_the_shim(kind, suffix, tmp_path):
    Trials("a_bit_of_everything", tmp_path, SHIM).fail_each(kind, suffix)


@pytest.mark.parametrize("kind", KINDS)
def test_failure_in_the_distiller(kind, tmp_path):
    Trials("accumulator", tmp_path, DISTILLER).fail_each(kind)


def test_failure_in_the_driver(tmp_path):
    Trials("a_bit_of_everything", tmp_path, LAYER).fail_each("opencl")


def test_driver_may_wait_for_a_callback_in_any_call(tmp_path):
    _, written = Trials("a_bit_of_everything", tmp_path, LAYER).capture(None, {"FAULT_CALLS_BACK": 1})
    assert written


def test_events_are_let_go_when_the_recording_ends_first(tmp_path):
    trials = Trials("a_bit_of_everything", tmp_path, LAYER)
    for limit in ("7K", "9K", "12K"):
        assert "size limit" in trials.capture(None, {"THNEED_JOURNAL_LIMIT": limit})[0]
        assert trials.logged("holds") == [["0", "0", "0"]]

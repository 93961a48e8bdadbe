"""Seeded random frames, with every way in which bytes can pass from one command to another."""

import os
import random

import pytest
from optimize.dataflow import WORD, image_over, new_model, words
from optimize.models import check

SEEDS = int(os.environ.get("THNEED_TEST_SEEDS", "9"))
# Few sizes, so that the driver compiles few variants of each kernel. UNIT words keep a sub-buffer aligned.
UNIT, UNITS = 32, 4
KERNELS = {"stir": 1, "join": 2, "add": 1, "count": 0, "evens": 1, "sometimes": 1}


class RandomFrame:
    def __init__(self, seed):
        self.chance, self.model = random.Random(seed), new_model()
        roles = ["weights", "weights", "state", *["scratch"] * self.chance.randint(4, 9)]
        self.buffers = [self.allocate(role) for role in roles]
        self.written = self.buffers[:3]
        if self.chance.random() < 0.5:
            self.model.rotate(*self.chance.sample(self.buffers[2:], self.chance.randint(2, 3)))

    def allocate(self, role):
        data = None if role == "scratch" else words(self.chance.getrandbits(32), UNIT * UNITS)
        return self.model.allocate(role, WORD, UNIT * UNITS, data)

    def part(self, buffer, units):
        """Often the whole buffer, of which a command then uses only the start."""
        if self.chance.random() < 0.6:
            return buffer
        return self.model.view(buffer, UNIT * self.chance.randint(0, UNITS - units), UNIT * units)

    def source(self, units, target=None):
        """Mostly one of the latest results. Never the target, where work-items would race."""
        recent = self.written[-3:] + self.buffers[:1]
        choices = recent if self.chance.random() < 0.85 else self.buffers
        return self.part(
            self.chance.choice([buffer for buffer in choices if buffer != target] or [self.buffers[1]]), units
        )

    def add_image_launch(self):
        """Through an image of 2 units, which lies over bytes that other commands use as a buffer."""
        buffer = self.chance.choice(self.buffers[2:])
        target, sources = self.part(buffer, 2), [self.source(2, buffer) for _ in range(2)]
        if self.chance.random() < 0.5:
            self.model.launch("paint", (4, 4), image_over(self.model, target, 4, 4), sources[0])
        else:
            self.model.launch("scan", (4, 4), target, image_over(self.model, sources[0], 4, 4), sources[1])
        self.written.append(buffer)

    def add_command(self):
        chance, model = self.chance, self.model
        buffer = chance.choice(self.buffers[2:] if chance.random() < 0.95 else self.buffers[:1])
        units = chance.choice([1, 2, 2, 2, 2])
        target, count = self.part(buffer, units), UNIT * units
        kind = chance.choice([*KERNELS, "stir", "stir", "join", "join", "copy", "fill", "upload", "output"])
        if model.phase is not None and kind in ("upload", "output"):
            kind = "fill"
        if kind == "output":
            model.output(self.source(units), count=count)
            return
        if kind == "upload":
            model.upload(target, count=count)
        elif kind == "fill":
            model.fill(target, chance.getrandbits(32), count=count)
        elif kind == "copy":
            model.copy(target, self.source(units, buffer), count - 3, target_start=3)
        else:
            arguments = [self.source(units, buffer) for _ in range(KERNELS[kind])]
            salt = [chance.randrange(99)] if kind in ("stir", "count") else []
            items = count // 2 if kind == "evens" else count
            model.launch(kind, items, target, *arguments, *salt, local=UNIT // 2)
        self.written.append(buffer)

    def build(self):
        phase_count = self.chance.choice([1, 1, 2, 3])
        has_images = self.chance.random() < 0.3
        self.model.header["phases"] = phase_count
        self.written.append(self.model.upload(self.buffers[-1]))
        for _ in range(self.chance.randint(15, 40)):
            has_phase = phase_count > 1 and self.chance.random() < 0.2
            self.model.phase = self.chance.randrange(phase_count) if has_phase else None
            if has_images and self.chance.random() < 0.2:
                self.add_image_launch()
            else:
                self.add_command()
        self.model.phase = None
        for buffer in self.written[-2:]:
            self.model.output(buffer, count=2 * UNIT)
        return self.model


@pytest.mark.sampled(one_in=4)
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_frame_gives_the_same_bytes(seed, tmp_path):
    passes = ["dead,fold,memory", "fold,memory", "dead,memory"][seed % 3]
    result = check(RandomFrame(seed).build(), tmp_path, "--only", passes)
    # The optimizer's own check would hide a pass's mistake by dropping the pass.
    assert all(entry["kept"] for entry in result.report["passes"] if entry["changes"])
    assert any(result.changes(name) for name in passes.split(","))

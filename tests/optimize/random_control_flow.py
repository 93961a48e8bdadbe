"""Seeded random kernels in which rare values decide what is read and written."""

import random

import numpy as np
from optimize.traps import ITEMS, Traps

SLOTS = 4
COUNTERS = "abc"


class Body:
    """A work-item writes only its own slots of `y`, so there is no race, but it may read any of `t`."""

    def __init__(self, choices):
        self.choose = choices.choice
        self.own = self.choose([f"i * {SLOTS} + {{}}"] * 3 + [f"i + {ITEMS} * {{}}"])
        self.reads_others = choices.random() < 0.4
        # Most write all their slots on the usual way, so that what was there before looks dead.
        everything = (
            f"for (uint a = 0; a < {SLOTS}; a++) {{ {self.exit(1)} y[{self.own.format('a')}] = v + a; }}"
        )
        ending = self.choose([everything, everything, ""])
        self.text = f"uint v = x[i], slot = 0;\n{self.statements(0, 2)}\n{ending}"

    def counter(self, loops):
        return self.choose([*COUNTERS[:loops], "i", "slot", "1", "n"])

    def condition(self, loops):
        rare = f"IS_RARE(x[i + {self.counter(loops)} % 3])"
        fixed = f"{self.counter(loops)} % {self.choose([2, 3, 64])} == 1"
        return self.choose([rare, rare, f"!{rare}", fixed, f"{fixed} && {rare}", f"{fixed} || {rare}"])

    def exit(self, loops):
        way = self.choose(["return;", *(["break;", "continue;"] if loops else [])])
        return self.choose(["", f"if ({self.condition(loops)}) {way}"])

    def place(self, loops):
        return self.own.format(f"(({self.counter(loops)} + {self.choose(range(SLOTS))}) % {SLOTS})")

    def statements(self, loops, depth):
        return "\n".join(self.statement(loops, depth) for _ in range(self.choose([2, 3])))

    def statement(self, loops, depth):
        kind = self.choose(
            ["read", "read", "write", "move", "exit", *(["if", "if", "loop"] if depth else [])]
        )
        if kind == "read":
            other = f"({self.place(loops)} + {self.choose([0, 1, 4, 128]) * self.reads_others}) % 256"
            return f"v = v * 31 + {self.choose([f't[{other}]', f't[{other}]', f'y[{self.place(loops)}]'])};"
        if kind == "write":
            return f"y[{self.place(loops)}] = v++;"
        if kind == "move":
            return self.choose(["slot++;", "slot = 2;", f"slot += {self.condition(loops)};"])
        if kind == "exit":
            return self.exit(loops)
        if kind == "if":
            yes, no = self.statements(loops, depth - 1), self.choose(["", self.statements(loops, depth - 1)])
            return f"if ({self.condition(loops)}) {{\n{yes}\n}} else {{\n{no}\n}}"
        counter, limit = COUNTERS[loops], self.choose(["n", "3", "i % 3", "1 + IS_RARE(x[i])"])
        inside = self.statements(loops + 1, depth - 1)
        return f"for (uint {counter} = 0; {counter} < {limit}; {counter}++) {{\n{inside}\n}}"


def random_chain(seed, kernel_count):
    """Each buffer is filled first, and only the last kernel's is read."""
    choices, traps = random.Random(seed), Traps()
    buffers = [traps.scratch(np.uint32, ITEMS * SLOTS) for _ in range(3)]
    for value, buffer in enumerate(buffers):
        traps.fill(buffer, 100 + value)
    y = traps.words
    for number in range(kernel_count):
        t, y = y, choices.choice([buffer for buffer in buffers if buffer != y])
        body = Body(choices).text
        # pytest shows this when the test fails.
        print(body)
        traps.step(f"chain{number}", y, body, {"global const uint *t": t, "uint n": 2}, options="-w")
    traps.finish("chain", y)
    return traps

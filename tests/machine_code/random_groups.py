"""Seeded random kernels whose work-items part ways, meet at barriers and stride through memory."""

import random

import numpy as np
from optimize.models import Model, local_memory

WORDS = 8192
SHAPES = [
    ((37,), None),
    ((48, 5), (16, 1)),
    ((6, 10, 4), (3, 2, 4)),
    ((64, 4), (32, 2)),
    ((21, 6), (7, 3)),
    ((96,), (96,)),
]
GROUP = """int peers = get_local_size(0) * get_local_size(1) * get_local_size(2);
    int me = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);"""


class Kernel:
    def __init__(self, name, chance):
        self.chance = chance
        self.size, self.local = chance.choice(SHAPES)
        self.cooperates = self.local and chance.random() < 0.5
        self.items = int(np.prod(self.size))
        body = "".join(self.statement(0, True) for _ in range(5))
        self.source = f"""kernel void {name}(
            global uint *y, global const uint *x, uint salt, local uint *shared)
        {{
            int i = get_global_id(0), j = get_global_id(1), k = get_global_id(2);
            int item = (k * get_global_size(1) + j) * get_global_size(0) + i;
            uint a = x[item], b = salt, c = 3, own[4] = {{1, 2, 3, 4}};
            {GROUP if self.cooperates else ""}
            y[3 * item] = y[3 * item + 1] = y[3 * item + 2] = 0;
            {body}
            y[3 * item] += a + 5 * b + 7 * c + own[a & 3];
        }}\n"""

    def index(self, counters):
        chance = self.chance
        terms = ["i", "j", "k", "item", "i / 3", "i % 3", "(i >> 1)", "(i & 1)", *counters]
        return " + ".join(
            [f"{chance.choice(terms)} * {chance.choice([1, 1, 2, 4, 5, -1])}" for _ in range(2)] + ["1000"]
        )

    def value(self, counters):
        index = self.index(counters)
        return self.chance.choice(
            [
                f"x[{index}]",
                f"x[(uint)({index})]",
                f"vload4(0, x + {index}).{self.chance.choice('xyzw')} + vload2(0, x + {index}).y",
                f"as_uint(as_uchar4(x[{index}]).wxzy + ((global const uchar *)x)[{index}])",
                "(i > 2 ? x[(uint)i - 3] : 9)",
                f"x[a % {WORDS}]",
                "a / (b | 1)",
                "own[b & 3]",
                "salt",
                *counters,
            ]
        )

    def condition(self, counters):
        return self.chance.choice(
            [
                "a & 4",
                "b % 3 == 0",
                "i < 3",
                "j != 1",
                "salt & 1",
                "x[7] & 2",
                "(i + j) & 1",
                *[f"{n} == 1" for n in counters],
            ]
        )

    def statement(self, depth, is_together, counters=()):
        chance = self.chance
        kinds = ["assign"] * 3 + ["store", "own"] + ["if", "else", "loop", "uneven loop"] * (depth < 3)
        kinds += ["barrier"] * 3 * bool(self.cooperates and is_together) + ["leave"] * (
            not is_together and not self.cooperates
        )
        kind, variable, counter = chance.choice(kinds), chance.choice("abc"), f"n{depth}"

        def block(together=False, more=()):
            return (
                "{" + "".join(self.statement(depth + 1, together, (*counters, *more)) for _ in range(2)) + "}"
            )

        if kind in ("if", "else"):
            return f"if ({self.condition(counters)}) {block()}" + (
                f" else {block()}" if kind == "else" else ""
            )
        if kind in ("loop", "uneven loop"):
            end = "2 + (x[9] & 3)" if kind == "loop" else chance.choice(["a & 3", "i % 4", "j"])
            body = block(is_together and kind == "loop", [counter])
            return f"for (int {counter} = 0, end = {end}; {counter} < end; {counter}++) {body}"
        if kind == "barrier":
            wait, peer = "barrier(CLK_LOCAL_MEM_FENCE);", chance.choice(["peers - 1 - me", "0", "a % peers"])
            return f"shared[me] = {variable}; {wait} c += shared[{peer}]; {wait}"
        if kind == "leave":
            way = chance.choice(["break", "continue", "return"]) if counters else "return"
            return f"if ({self.condition(counters)}) {way};"
        target = {
            "assign": variable,
            "store": f"y[3 * item + {chance.choice([1, 2])}]",
            "own": f"own[{variable} & 3]",
        }[kind]
        return f"{target} = {chance.choice('abc')} * 31 + ({self.value(counters)});"


def random_groups(seed, kernel_count):
    chance = random.Random(seed)
    kernels = [Kernel(f"k{number}", chance) for number in range(kernel_count)]
    model = Model("".join(kernel.source for kernel in kernels))
    x = model.input(np.uint32, WORDS)
    for number, kernel in enumerate(kernels):
        y = model.scratch(np.uint32, 3 * kernel.items)
        model.launch(
            f"k{number}", kernel.size, y, x, chance.randrange(99), local_memory(4 * 96), local=kernel.local
        )
        model.output(y)
    return model

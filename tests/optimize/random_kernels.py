"""Seeded random kernels without undefined behaviour, shaped like the layers of a net."""

import math
import random

import numpy as np
from optimize.models import Model, random_values

INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
FLOATS = ["float", "double"]
DTYPES = dict(
    zip(INTEGERS + FLOATS, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"], strict=True)
)
INPUT_COUNT = 128
MAX_TERMS = 9
FLOAT_CONSTANTS = ["0.0f", "-0.0f", "1.0f", "-1.5f", "0.1f", "3e-41f", "1e30f"]

# A kernel uses only some of these, since a pass leaves a kernel alone if it lacks a single feature of it.
STATEMENTS = [
    "division",
    "shift",
    "cast",
    "select",
    "built_in",
    "vector",
    "private_array",
    "loop",
    "switch",
    "guarded_load",
    "branch",
]


class Kernel:
    """Hashes every value that it computes into its work-item's element of `y`."""

    def __init__(self, name, choices):
        self.name, self.choices = name, choices
        self.rows, self.columns = choices.choice([(4, 16), (8, 8), (16, 5), (3, 32), (12, 12), (7, 9)])
        self.terms = choices.randint(2, MAX_TERMS)
        self.is_flat = choices.random() < 0.6
        self.input_type, self.weight_type = (choices.choice(["float", *DTYPES]) for _ in range(2))
        self.types = [*choices.sample(list(DTYPES), 3), "int", "float"]
        self.lines, self.values = [], [("int", "row"), ("int", "column"), ("ulong", "salt")]
        self.define(self.input_type, f"x[(row * {choices.randint(1, 5)} + column) % {INPUT_COUNT}]")
        self.define("ulong", "previous[item]")
        self.loaded = self.values[-2:]
        self.product()
        kinds = ["arithmetic", "index", "index", *choices.sample(STATEMENTS, 3)]
        for _ in range(18):
            getattr(self, choices.choice(kinds))()

    @property
    def items(self):
        return self.rows * self.columns

    @property
    def size(self):
        return math.ceil(self.items / 16) * 16 if self.is_flat else (self.columns, self.rows)

    @property
    def source(self):
        if self.is_flat:
            place = "int row = get_global_id(0) / columns, column = get_global_id(0) % columns;"
        else:
            place = "int row = get_global_id(1), column = get_global_id(0);"
        return "\n".join(
            [
                f"kernel void {self.name}(global ulong *y, global const ulong *previous,",
                f"    global const {self.input_type} *x, global const {self.weight_type} *w,",
                "    int rows, int columns, int terms, ulong salt)",
                "{",
                place,
                "if (row >= rows) return;",
                "int item = row * columns + column;",
                *self.lines,
                "ulong hash = 0;",
                *(f"hash = hash * 1000003 + {bits_of(kind, name)};" for kind, name in self.values),
                "y[item] = hash;",
                "}",
            ]
        )

    def define(self, kind, expression):
        name = f"v{len(self.values)}"
        self.lines.append(f"{kind} {name} = {expression};")
        self.values.append((kind, name))
        return name

    def type(self, among=DTYPES):
        return self.choices.choice([kind for kind in self.types if kind in among])

    def sources(self, kind):
        """Floats come from memory, since the optimizer leaves arithmetic on constant ones alone."""
        if kind in FLOATS:
            return self.loaded + [value for value in self.values if value[0] in FLOATS]
        return self.values

    def value(self, kind):
        if kind in INTEGERS and self.choices.random() < 0.15:
            return f"({kind}){self.choices.choice([0, 1, 7, 128, 2**31, 2**63, 2**64 - 1, 2**64 - 5])}ul"
        alike = [value for value in self.values if value[0] == kind]
        return converted(kind, *self.choices.choice(alike * 3 + self.sources(kind)))

    def combined(self, kind, a, b):
        if kind in FLOATS:
            b = self.choices.choice([b, b, b, f"({kind}){self.choices.choice(FLOAT_CONSTANTS)}"])
            return self.choices.choice(
                [f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"{a} * {b} + {self.value(kind)}", f"-({a}) * {b}"]
            )
        # Signed overflow is undefined, and narrow types are promoted to int.
        wrapping = "ulong" if kind.endswith("long") else "uint"
        return f"({kind})(({wrapping}){a} {self.choices.choice('+-*&|^')} ({wrapping}){b})"

    def comparison(self):
        kind = self.type()
        operator = self.choices.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"{self.choices.choice(['', '!'])}({self.value(kind)} {operator} {self.value(kind)})"

    def product(self):
        kind = self.choices.choice(["float", self.type()])
        index = self.choices.choice(
            ["column * terms + k", "k * columns + column", "row * terms + k", "item * terms + terms - 1 - k"]
        )
        x = converted(kind, self.input_type, self.choices.choice(["x[row * 3 + k]", "x[column * 2 + k]"]))
        w = converted(kind, self.weight_type, f"w[{index}]")
        total = self.define(kind, "0")
        term = f"{total} + {x} * {w}" if kind in FLOATS else f"({kind})({total} + (ulong){x} * (ulong){w})"
        self.lines.append(f"for (int k = 0; k < terms; k++) {total} = {term};")

    def index(self):
        """It follows from the ids alone, so a pass may think that it knows its step or its range."""
        kind, choose = self.choices.choice(INTEGERS), self.choices.choice
        text = choose(["item", "column", "row", "get_global_id(0)"])
        for _ in range(self.choices.randint(1, 4)):
            operator = choose(["+", "-", "*", "/", "%", "&", "|", "^", ">>", "<<", "<", ">="])
            operands = [1, 2, 3, 4, 7, 8, 16, 31]
            if operator in "+-&|^":
                operands += [-1, -4, -16, 120, 250, "row", "column * 4", "columns"]
            text = f"({kind})({text} {operator} {choose([1, 2, 4] if operator == '<<' else operands)})"
            # What has wrapped around must not come to signed arithmetic, where it could overflow.
            others = ["char", "ushort", "uint", "ulong"] if kind in ("uint", "ulong") else INTEGERS
            kind = choose([kind, kind, choose(others)])
        name = self.define(kind, text)
        if self.choices.random() < 0.4:
            self.define(self.input_type, f"x[(uint){name} % {INPUT_COUNT}]")

    def arithmetic(self):
        kind = self.type()
        self.define(kind, self.combined(kind, self.value(kind), self.value(kind)))

    def division(self):
        kind = self.type()
        a, b = self.value(kind), self.value(kind)
        self.define(
            kind, f"{a} / {b}" if kind in FLOATS else f"({a} >> 1) {self.choices.choice('/%')} ({b} | 1)"
        )

    def shift(self):
        kind = self.type(INTEGERS)
        self.define(kind, f"{self.value(kind)} {self.choices.choice(['<<', '>>'])} {self.value(kind)}")

    def cast(self):
        kind = self.type()
        self.define(kind, converted(kind, *self.choices.choice(self.sources(kind))))

    def select(self):
        kind = self.type()
        condition = f"{self.comparison()} {self.choices.choice(['&&', '||', '^'])} {self.comparison()}"
        self.define(kind, f"({condition}) ? {self.value(kind)} : {self.value(kind)}")
        self.define(self.type(INTEGERS), self.comparison())

    def built_in(self):
        kind = self.type()
        if kind in FLOATS:
            calls = {"fabs": 1, "sqrt": 1, "floor": 1, "rint": 1, "exp": 1, "tanh": 1, "fma": 3, "mad": 3}
        else:
            calls = {
                "abs": 1,
                "clz": 1,
                "popcount": 1,
                "min": 2,
                "max": 2,
                "rotate": 2,
                "mul_hi": 2,
                "add_sat": 2,
            }
        name = self.choices.choice(list(calls))
        self.define(kind, f"{name}({', '.join(self.value(kind) for _ in range(calls[name]))})")

    def vector(self):
        kind, name = self.type(), f"vector{len(self.lines)}"
        self.lines.append(f"{kind}4 {name} = ({kind}4)({', '.join(self.value(kind) for _ in range(4))});")
        mixed = f"{name}.wzyx {'*' if kind in FLOATS else '^'} {name}.yyxz"
        self.lines.append(
            f"{name} = {self.choices.choice([mixed, f'{name} > {name}.zwxy ? {name} : {mixed}'])};"
        )
        self.define(kind, self.combined(kind, f"{name}.x", f"{name}.w"))

    def private_array(self):
        kind, name = self.type(), f"array{len(self.lines)}"
        self.lines.append(f"{kind} {name}[] = {{{', '.join(self.value(kind) for _ in range(4))}}};")
        step = self.combined(kind, f"{name}[(k + 1) & 3]", self.value(kind))
        self.lines.append(f"for (int k = 0; k < terms; k++) {name}[k & 3] = {step};")
        self.define(
            kind, f"{name}[{self.choices.choice(['1', 'row & 3', 'column & 3', 'previous[item] & 3'])}]"
        )

    def loop(self):
        """Its two variables swap, which is where the translation of a phi node goes wrong."""
        kind = self.type()
        a, b = self.define(kind, self.value(kind)), self.define(kind, self.value(kind))
        limit = self.choices.choice(["terms * 9", "37", "row + 2", "column % 3"])
        leave = self.choices.choice(["", "if (k == 20) break;", "if (k % 3 == 1) continue;"])
        step = self.choices.choice([a, self.combined(kind, a, b)])
        self.lines.append(
            f"for (int k = 0; k < {limit}; k++) {{ {kind} t = {step}; {leave} {a} = {b}; {b} = t; }}"
        )

    def switch(self):
        kind = self.type()
        name = self.define(kind, self.value(kind))
        a, b, c = (f"{name} = {self.combined(kind, name, self.value(kind))};" for _ in range(3))
        key = self.choices.choice(["k", "k + row", "k - column"])
        cases = f"case 0: case 4: {a} case 1: {b} break; case -1: case 2: break; default: {c}"
        self.lines.append(f"for (int k = 0; k < terms; k++) switch ({key}) {{ {cases} }}")

    def guarded_load(self):
        axis, distance = self.choices.choice(["row", "column", "item"]), self.choices.randint(1, 40)
        index = f"{axis} * {self.choices.choice([1, 2, 17])} - {distance}"
        self.define(self.input_type, f"{index} >= 0 && {index} < {INPUT_COUNT} ? x[{index}] : 0")

    def branch(self):
        kind = self.type()
        name = self.define(kind, self.value(kind))
        condition = self.choices.choice(["row % 2", "column > 2", "terms > 4", self.comparison()])
        self.lines.append(f"if ({condition}) {name} = {self.combined(kind, name, self.value(kind))};")


def converted(kind, old_kind, value):
    if kind == old_kind:
        return value
    if old_kind in FLOATS and kind in INTEGERS:
        return f"({kind})(int)({value} > -1000 && {value} < 1000 ? {value} : 3)"
    return f"({kind}){value}"


def bits_of(kind, name):
    """Which NaN an operation gives depends on the order of its operands, which a compiler chooses."""
    if kind in FLOATS:
        return f"({name} != {name} ? 1 : as_{'uint' if kind == 'float' else 'ulong'}({name}))"
    return name


def random_model(seed, kernel_count):
    """Each kernel takes the results of the one before."""
    choices, model = random.Random(seed), Model()
    previous = model.input(np.uint64, 256)
    for number in range(kernel_count):
        kernel = Kernel(f"layer{number}", choices)
        # pytest shows this when the test fails.
        print(kernel.source)
        model.program(kernel.source, "-w")
        x = model.input(DTYPES[kernel.input_type], INPUT_COUNT)
        w = model.weights(random_values(DTYPES[kernel.weight_type], kernel.items * kernel.terms, seed))
        y = model.state(np.zeros(256, np.uint64))
        scalars = kernel.rows, kernel.columns, kernel.terms, np.uint64(choices.getrandbits(64))
        model.launch(kernel.name, kernel.size, y, previous, x, w, *scalars)
        previous = model.output(y, name=kernel.name)
    return model

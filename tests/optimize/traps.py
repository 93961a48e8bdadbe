"""Puts many small cases into one model, since each run of the optimizer has a cost of its own."""

import numpy as np
from optimize.models import Model, optimize, random_frames, random_values

WORDS = 256
ITEMS = 64

# Kernels test for RARE, which neither the recorded frames nor the optimizer's own will hold. They know it
# only by its hash, so that it cannot be picked out of their source either.
RARE = 0x5EED1E55
PRELUDE = f"#define IS_RARE(word) ((word) * 2654435761u == {RARE * 2654435761 % 2**32}u)\n"
EDGE_FLOATS = np.array([0.0, -0.0, np.inf, -np.inf, 1e-40, -1e-45, 3e38, 1.0], np.float32)


def plant_rare_values(frames):
    frames[3][0][::3] = RARE
    frames[6][0][:] = RARE
    frames[9][0][:] = 0
    frames[10][0][:] = 0x80000000
    frames[11][1][::5] = np.resize(EDGE_FLOATS, len(frames[11][1][::5]))


class Traps(Model):
    """Each case has a name, with which the names of its kernels begin, and an output of that name."""

    def __init__(self):
        super().__init__()
        self.words, self.floats = self.input(np.uint32, WORDS), self.input(np.float32, WORDS)
        self.names = []

    def memory(self, count=WORDS):
        """State, so that a write that is missing, or one too many, shows."""
        return self.state(random_values(np.uint32, count, seed=len(self.header["views"])))

    def kernel(self, name, body, parameters=(), before="", after="\n", **keys):
        """Adds a program whose kernel has `y` to write, the inputs `x` and `f`, and its index `i`."""
        declarations = ["global uint *y", "global const uint *x", "global const float *f", *parameters]
        head = f"kernel void {name}({', '.join(declarations)})"
        source = f"{PRELUDE}{before}\n{head}\n{{\nuint i = get_global_id(0);\n{body}\n}}{after}"
        return self.program(source, **keys)

    def run(self, name, y, *arguments, size=ITEMS, **keys):
        self.launch(name, size, y, self.words, self.floats, *arguments, **keys)

    def step(self, name, y, body, arguments=None, size=ITEMS, local=None, offset=None, **keys):
        """One kernel and its launch. `arguments` gives a value for each further parameter's declaration."""
        arguments = arguments or {}
        self.kernel(name, body, arguments, **keys)
        self.run(name, y, *arguments.values(), size=size, local=local, offset=offset)

    def finish(self, name, y):
        self.names.append(name)
        self.output(y, name=name)

    def case(self, name, body, arguments=None, y=None, **keys):
        y = y or self.memory()
        self.step(name, y, body, arguments, **keys)
        self.finish(name, y)

    def launches_by_case(self, header):
        found = {name: [] for name in self.names}
        for command in header["commands"]:
            if owners := [name for name in self.names if command.get("kernel", "").startswith(name)]:
                found[max(owners, key=len)].append(command)
        return found

    def check(self, directory, passes):
        """Optimizes with these passes, and compares on frames with rare values."""
        result = optimize(self.save(directory / "model.thneed"), "--only", passes)
        frames = random_frames(result.original)
        plant_rare_values(frames)
        result.assert_same_results(frames)
        result.assert_nothing_refuted()
        return result

    def changed(self, result, feature):
        """The cases for whose list of launches `feature` now gives something else."""
        old, new = self.launches_by_case(self.header), self.launches_by_case(result.header)
        return {name for name in self.names if feature(new[name]) != feature(old[name])}

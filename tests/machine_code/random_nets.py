"""Seeded nets whose layers are written in the many ways that frameworks have, with odd sizes."""

import itertools
import math
import random
from dataclasses import dataclass

import numpy as np
from optimize.models import Model, View, random_values

ACTIVATIONS = [
    "v",
    "v > 0 ? v : 0",
    "fmin(fmax(v, -1.f), 6.f)",
    "v / (1 + exp2(-v))",
    "v < 0 ? v * 0.1f : v",
    "v * 0.5f * (1 + erf(v))",
]


@dataclass
class Tensor:
    view: View
    channels: int
    height: int
    width: int
    layout: str

    @property
    def count(self):
        return self.channels * self.height * self.width

    def at(self, c, y, x):
        pixel, area = f"(({y}) * {self.width} + ({x}))", self.height * self.width
        return {
            "planar": f"({c}) * {area} + {pixel}",
            "interleaved": f"{pixel} * {self.channels} + ({c})",
            "blocked": f"(({c}) / 4 * {area} + {pixel}) * 4 + ({c}) % 4",
        }[self.layout]


class RandomNet:
    def __init__(self, seed):
        self.random, self.model, self.sources, self.free = random.Random(seed), Model(), [], []
        self.seeds = itertools.count(100 * seed)

    def weights(self, count, scale=1.0):
        return self.model.weights(random_values(np.float32, count, next(self.seeds)) * np.float32(scale))

    def tensor(self, channels, height, width):
        count = channels * height * width
        fitting = [view for view in self.free if view.count >= count]
        view = (
            self.random.choice(fitting)
            if fitting and self.random.random() < 0.7
            else self.model.scratch(np.float32, count)
        )
        self.free = [other for other in self.free if other != view]
        layouts = ["planar", "interleaved", *(["blocked"] if channels % 4 == 0 else [])]
        return Tensor(view, channels, height, width, self.random.choice(layouts))

    def launch(self, body, size, buffers, slices=1, local=None):
        """The kernel also gets the number of its slice."""
        name = f"k{len(self.sources)}"
        parameters = "".join(f"global float *{key}, " for key in buffers)
        self.sources.append(f"kernel void {name}({parameters}int slice) {{ {body} }}")
        for index in range(slices):
            self.model.launch(name, size, *buffers.values(), index, local=local, program=0)

    def for_each_output(self, out, body, buffers):
        """The body computes v at c, y and x."""
        each = self.random.choice([count for count in (1, 2, 3) if out.width % count == 0])
        sliced = self.random.random() < 0.2
        columns, items = out.width // each, out.count // each // (out.channels if sliced else 1)
        self.launch(
            f"""int i = get_global_id(0); if (i >= {items}) return;
            int c = {"slice" if sliced else f"i / {columns * out.height}"}, y = i / {columns} % {out.height};
            for (int n = 0; n < {each}; n++) {{
                int x = i % {columns} * {each} + n; float v; {body}
                out[{out.at("c", "y", "x")}] = {self.random.choice(ACTIVATIONS)};
            }}""",
            -(-items // 32) * 32,
            {"out": out.view, **buffers},
            out.channels if sliced else 1,
        )
        return out

    def window(self, source, channels, sizes):
        """A new tensor, the window's size, and the input's coordinates at ky and kx."""
        size, stride = self.random.choice(sizes), self.random.choice([1, 1, 2])
        dilation = self.random.choice([1, 1, 1, 2])
        reach = (size - 1) * dilation
        pad = reach // 2 if self.random.random() < 0.8 or min(source.height, source.width) < reach + 4 else 0
        stride = stride if min(source.height, source.width) > 10 else 1
        out = self.tensor(
            channels, *((side + 2 * pad - reach - 1) // stride + 1 for side in (source.height, source.width))
        )
        return (
            out,
            size,
            f"""int sy = y * {stride} + ky * {dilation} - {pad}, sx = x * {stride} + kx * {dilation} - {pad};
            bool inside = sy >= 0 && sy < {source.height} && sx >= 0 && sx < {source.width};""",
        )

    def convolution(self, source):
        groups = self.random.choice([1, 1, 1, source.channels, math.gcd(source.channels, 2)])
        channels = source.channels if groups > 2 else self.random.choice([6, 8, 20, 32, 36, 48])
        out, size, place = self.window(source, channels, [1, 3, 3, 5])
        depth = source.channels // groups
        load = f"in[{source.at(f'c / {channels // groups} * {depth} + k', 'sy', 'sx')}]"
        weight = self.random.choice(
            [
                f"w[((c * {depth} + k) * {size} + ky) * {size} + kx]",
                f"w[((ky * {size} + kx) * {depth} + k) * {channels} + c]",
            ]
        )
        step = self.random.choice(
            [f"if (inside) v += {load} * {weight};", f"v = mad(inside ? {load} : 0, {weight}, v);"]
        )
        taps = list(itertools.product(range(size), repeat=2))
        self.random.shuffle(taps)
        loops = {
            name: f"for (int {name} = 0; {name} < {count}; {name}++)"
            for name, count in (("k", depth), ("ky", size), ("kx", size))
        }
        nest = self.random.choice(
            [
                " ".join(self.random.sample(list(loops.values()), 3)) + f"{{ {place} {step} }}",
                loops["k"]
                + "{"
                + "".join(f"{{ int ky = {ky}, kx = {kx}; {place} {step} }}" for ky, kx in taps)
                + "}",
            ]
        )
        start, end = self.random.choice([("0", "v += bias[c];"), ("bias[c]", ""), ("0", "")])
        count = channels * depth * size * size
        buffers = {
            "in": source.view,
            "w": self.weights(count, (count / channels) ** -0.5),
            "bias": self.weights(channels),
        }
        return self.for_each_output(out, f"v = {start}; {nest} {end}", buffers)

    def pooling(self, source):
        out, size, place = self.window(source, source.channels, [2, 3])
        load = f"in[{source.at('c', 'sy', 'sx')}]"
        start, step = self.random.choice(
            [("-MAXFLOAT", f"if (inside) v = fmax(v, {load});"), ("0", f"v += inside ? {load} * 0.25f : 0;")]
        )
        loops = f"for (int ky = 0; ky < {size}; ky++) for (int kx = 0; kx < {size}; kx++)"
        body = f"v = {start}; {loops} {{ {place} {step} }}"
        return self.for_each_output(out, body, {"in": source.view})

    def concatenation(self, source):
        """Of two windows' sums along the channels, in one kernel; and then a sum over that and the source."""
        out = self.tensor(2 * source.channels, source.height, source.width)
        buffers = {"in": source.view, "w": self.weights(9), "u": self.weights(9)}

        def window(tensor, name, channel, weight):
            return f"""for (int sy = y - 1; sy <= y + 1; sy++) for (int sx = x - 1; sx <= x + 1; sx++)
                v += (sy >= 0 && sy < {source.height} && sx >= 0 && sx < {source.width}
                      ? {name}[{tensor.at(channel, "sy", "sx")}] : 0)
                      * {weight}[(sy - y + 1) * 3 + sx - x + 1];"""

        halves = [window(source, "in", f"c % {source.channels}", weight) for weight in "wu"]
        self.for_each_output(out, f"v = 0; if (c < {source.channels}) {halves[0]} else {halves[1]}", buffers)
        body = f"v = 0; {window(source, 'in', 'c', 'w')} {window(out, 'more', '2 * c', 'u')}"
        return self.for_each_output(
            self.tensor(source.channels, source.height, source.width), body, buffers | {"more": out.view}
        )

    def residual(self, source):
        scaled = self.for_each_output(
            self.tensor(source.channels, source.height, source.width),
            f"v = in[{source.at('c', 'y', 'x')}] * gain[c];",
            {"in": source.view, "gain": self.weights(source.channels)},
        )
        out = (
            scaled
            if self.random.random() < 0.5
            else self.tensor(source.channels, source.height, source.width)
        )
        body = f"v = a[{source.at('c', 'y', 'x')}] + b[{scaled.at('c', 'y', 'x')}];"
        return self.for_each_output(out, body, {"a": source.view, "b": scaled.view})

    def normalization(self, source):
        """Over the channels: a sum of partial sums, through local memory."""
        parts = max(count for count in (1, 2, 4, 6) if source.channels % count == 0)
        each, sums = source.channels // parts, self.tensor(1, source.height, source.width)
        self.launch(
            f"""local float partial[{parts}]; int p = get_local_id(0), g = get_group_id(0); float v = 0;
            for (int k = 0; k < {each}; k++) {{
                float e = in[{source.at(f"p * {each} + k", f"g / {source.width}", f"g % {source.width}")}];
                v += e * e;
            }}
            partial[p] = v; barrier(CLK_LOCAL_MEM_FENCE);
            v = 1; for (int k = 0; k < {parts}; k++) v += partial[k];
            if (p == 0) out[g] = sqrt(v);""",
            sums.count * parts,
            {"out": sums.view, "in": source.view},
            local=parts,
        )
        body = f"v = in[{source.at('c', 'y', 'x')}] / norm[{sums.at(0, 'y', 'x')}];"
        return self.for_each_output(
            self.tensor(source.channels, source.height, source.width),
            body,
            {"in": source.view, "norm": sums.view},
        )

    def attention(self, source):
        """Between the rows, in each channel."""
        scores = self.for_each_output(
            self.tensor(source.channels, source.height, source.height),
            f"v = 0; for (int k = 0; k < {source.width}; k++) "
            f"v += a[{source.at('c', 'y', 'k')}] * b[{source.at('c', 'x', 'k')}] ;",
            {"a": source.view, "b": source.view},
        )
        body = f"""v = 0; for (int k = 0; k < {source.height}; k++)
            v += exp2(-fabs(s[{scores.at("c", "y", "k")}])) * in[{source.at("c", "k", "x")}];"""
        return self.for_each_output(
            self.tensor(source.channels, source.height, source.width),
            body,
            {"s": scores.view, "in": source.view},
        )

    def look_up(self, source):
        """Its data decides an address, so it stays on the general path."""
        body = f"v = in[{source.at('c', 'y', 'x')}]; v += table[as_uint(v) % 16];"
        return self.for_each_output(
            self.tensor(source.channels, source.height, source.width),
            body,
            {"in": source.view, "table": self.weights(16)},
        )

    def build(self, layer_count=5):
        tensor = self.tensor(
            self.random.choice([3, 8, 32]), self.random.randint(9, 26), self.random.randint(9, 26)
        )
        self.model.upload(tensor.view)
        layers = [self.convolution] * 5 + [
            self.pooling,
            self.concatenation,
            self.residual,
            self.normalization,
            self.attention,
            self.look_up,
        ]
        for _ in range(layer_count):
            result = self.random.choice(layers)(tensor)
            if self.random.random() < 0.1:
                self.model.output(tensor.view, count=tensor.count)
            self.free.append(tensor.view)
            tensor = result
        self.model.output(tensor.view, count=tensor.count)
        self.model.program("\n".join(self.sources))
        return self.model

"""Kernels and measures for the tests of the passes that follow data: dead, fold, memory and submit."""

import numpy as np
from optimize.models import CHANNEL_TYPES, IMAGE_2D, RGBA, Model, random_values

N = 256
WORD = np.uint32
TRIGGER = 0xDEADBEEF

SOURCE = f"""
#define I get_global_id(0)
kernel void stir(global uint *y, global const uint *x, int salt) {{ y[I] = x[I] * 2654435761u + salt; }}
kernel void join(global uint *y, global const uint *a, global const uint *b) {{ y[I] = a[I] * 3 ^ b[I]; }}
kernel void add(global uint *y, global const uint *x) {{ y[I] = y[I] * 5 + x[I]; }}
kernel void count(global uint *y, int salt) {{ y[I] = I * 7919 + salt; }}
kernel void evens(global uint *y, global const uint *x) {{ y[I * 2] = x[I] + 1; }}
kernel void sometimes(global uint *y, global const uint *x) {{ if (x[I] & 4) y[I] = x[I] >> 3; }}
kernel void rarely(global uint *y, global const uint *x) {{ if (x[0] == {TRIGGER}u) y[I] = x[I]; }}
kernel void look_up(global uint *y, global const uint *table, global const uint *x, int size)
{{
    y[I] = table[x[I] % size];
}}
#define PIXEL (int2)(get_global_id(0), get_global_id(1))
#define PLACE (get_global_id(1) * get_global_size(0) + get_global_id(0))
kernel void paint(write_only image2d_t y, global const uint4 *x) {{ write_imageui(y, PIXEL, x[PLACE] + 1); }}
kernel void scan(global uint4 *y, read_only image2d_t a, global const uint4 *x)
{{
    y[PLACE] = read_imageui(a, PIXEL) ^ x[PLACE];
}}
"""


def new_model():
    return Model(SOURCE)


def words(seed, count=N):
    return random_values(WORD, count, seed)


def stirred(model, source, salt=1):
    result = model.scratch(WORD, N)
    model.launch("stir", N, result, source, salt)
    return result


def joined(model, a, b):
    result = model.scratch(WORD, N)
    model.launch("join", N, result, a, b)
    return result


def pull_trigger(frames):
    frames[5][0][0] = TRIGGER


def role_size(header, role):
    ranges = [entry for allocation in header["allocations"] for entry in allocation["ranges"]]
    return sum(entry["size"] for entry in ranges if entry["role"] == role)


def steps(header):
    """Each command's kernel, or else its operation."""
    return [command.get("kernel", command["op"]) for command in header["commands"]]


def image_over(model, buffer, width, height):
    """A 2D image of four words a pixel, over a buffer."""
    view = model.view(buffer, 0, width * height * 4)
    channels = {"channel_order": RGBA, "channel_type": CHANNEL_TYPES["uint32"]}
    layout = {"type": IMAGE_2D, "extent": [width, height], "row_pitch": width * 16, **channels}
    model.header["views"][view.index]["image"] = layout
    return view

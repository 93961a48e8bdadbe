"""Models for the tests of the report's data and of its page."""

import numpy as np
from optimize.models import Model
from toolbox.chains import thneed

ITEMS = 64
SOURCE = """
#define I get_global_id(0)
kernel void scale(global float *y, global const float *x, float by) { y[I] = x[I] * by; }
kernel void add(global float *y, global const float *a, global const float *b) { y[I] = a[I] + b[I]; }
kernel void part(global float *y, global const float *x, int start) { y[start + I] = x[start + I]; }
"""
MARKUP = '</script><!--<script><img src=x onerror="window.injected=1">\u2028&amp;{{scripts}}'


def residual():
    """Reuses a buffer, skips two launches, and keeps a sum from frame to frame."""
    model = Model(SOURCE, "-DUNUSED=1")
    x = model.input(np.float32, ITEMS)
    a, b = (model.scratch(np.float32, ITEMS) for _ in range(2))
    total = model.state(np.zeros(ITEMS, np.float32))
    model.launch("scale", ITEMS, a, x, np.float32(2.5))
    model.launch("add", ITEMS, b, a, model.weights(np.ones(ITEMS, np.float32)))
    model.launch("add", ITEMS, a, b, x)
    model.launch("add", ITEMS, total, total, a)
    model.output(total)
    return model


def in_parts(*counts):
    """For each count a layer, which that many launches write."""
    model = Model(SOURCE)
    items = max(counts)
    x = model.input(np.float32, items)
    for count in counts:
        y = model.scratch(np.float32, items)
        for index in range(count):
            model.launch("part", items // count, y, x, index * (items // count))
        x = y
    model.output(x)
    return model


def full_of_markup():
    model = Model()
    source = model.file.add_blob(MARKUP.encode() + b"\0\xff\xc0\x80\xed\xa0\x80\xc3\xa9\xe2\x82")
    model.append("programs", {"units": [{"kind": "source", "blob": source}], "options": MARKUP})
    x = model.upload(model.scratch(np.float32, ITEMS), name=MARKUP)
    model.launch(MARKUP, ITEMS, x)
    model.output(x)
    model.header |= {"app": MARKUP, "warnings": [MARKUP]}
    return model


REPAIRED_SOURCE = MARKUP + "\u2400" + "\ufffd" * 6 + "é" + "\ufffd" * 2


def write_page(model, directory, *options):
    page = directory / "report.html"
    thneed("report", model.file.write(directory / "model.thneed"), "-o", page, *options)
    return page

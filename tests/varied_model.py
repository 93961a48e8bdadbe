"""A model with every key of entry points and computed numbers, and what it must give."""

import numpy as np
from optimize.models import Model

SOURCE = """kernel void put(global uint *y, uchar token, uint steps, float half_time, uint rate)
{ y[0] = token + 1; y[1] = steps; y[2] = (uint)(2 * half_time); y[3] = rate; }"""


def varied_model():
    model = Model(SOURCE)
    results, bytes_in = model.scratch(np.uint32, 4), model.scratch(np.uint8, 8)

    def number(dtype, **keys):
        return {"input": model.port("inputs", dtype, 1, **keys)}

    def formula(dtype, initial, **keys):
        return number(
            dtype, initial=model.file.add_blob(dtype(initial).tobytes()), optional=True, formula=keys
        )

    model.upload(bytes_in)
    model.launch(
        "put",
        1,
        results,
        number(np.uint8, limit=200, feedback={"output": 0, "prompted": True}),
        formula(np.uint32, 0, of="counter", counts=[0], shift=1, modulo=5, divisor=2, scale=3, bias=10),
        formula(np.float32, 0, of="counter", counts=[0], restarts=[1], scale=1, bias=0, denominator=2),
        formula(np.uint32, 7, of="counter", counts=[0], later=model.file.add_blob(np.uint32(9).tobytes())),
    )
    model.output(results)
    length = formula(np.uint64, 1, of="input", port=0, offset=1, width=1, modulo=4, scale=2, bias=1)
    model.output(bytes_in, has_length=True)
    model.header["commands"][-1] |= {"entry": 1, "varying": [{"field": "extent", "axis": 0, **length}]}
    model.header |= {
        "requires": ["entries", "numbers"],
        "entries": ["step", "excerpt"],
        "schedule": [[0], [0, 1], [0]],
        "repeats": 2,
        "hints": {
            "performance": 0x40C3,
            "context_priority": 0x40CC,
            "queue_priority": 4,
            "queue_throttle": 1,
        },
    }
    return model


def expected_outputs(frames):
    """With the loop closed after a prompt of 0. The second output is 0 past its length."""
    excerpt, since_restart, given = np.zeros(8, np.uint8), 0, b""
    for number, frame in enumerate(frames):
        if number % 2:
            length, since_restart = frame[1] % 4 * 2 + 1, 0
            excerpt = np.where(np.arange(8) < length, frame, 0).astype(np.uint8)
        results = [1 + number, (number + 1) % 5 // 2 * 3 + 10, since_restart, 9 if number else 7]
        given += np.array(results, np.uint32).tobytes() + excerpt.tobytes()
        since_restart += 1
    return given

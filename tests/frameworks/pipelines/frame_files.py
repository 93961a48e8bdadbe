"""The frame loop of the Python pipelines, which all take `INPUT OUTPUT`."""

import sys

import numpy as np


def map_frames(function, shape):
    """Applies `function` to each frame of bytes in the input file and writes the results."""
    input_path, output_path = sys.argv[1:]
    with open(output_path, "wb") as output:
        for frame in np.fromfile(input_path, np.uint8).reshape(-1, *shape):
            output.write(function(frame).tobytes())

"""write_matrix.py SIDE FILE.npy: a square matrix of random floats."""

import sys

import numpy as np

if __name__ == "__main__":
    side = int(sys.argv[1])
    np.save(sys.argv[2], np.random.default_rng(side).standard_normal((side, side), dtype=np.float32))

"""Export Fashion-MNIST's test images as raw frames, or score model_runner's output for them.

The data set is by Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research (see data/LICENSE).
"""

import argparse
import gzip
import struct
import sys
from pathlib import Path

DATA_SET = Path("/usr/share/datasets/fashion-mnist")
IMAGE_SIDE = 28
IMAGE_BYTES = IMAGE_SIDE * IMAGE_SIDE
CLASS_COUNT = 10
PROBABILITIES = struct.Struct(f"<{CLASS_COUNT}f")


def read_idx(name: str, header_bytes: int) -> bytes:
    path = DATA_SET / name
    if not path.exists():
        sys.exit(f"{path} is missing: install the Debian package dataset-fashion-mnist")
    return gzip.decompress(path.read_bytes())[header_bytes:]


def read_images(split: str) -> bytes:
    """The images of "train" or "t10k", back to back."""
    return read_idx(f"{split}-images-idx3-ubyte.gz", header_bytes=16)


def read_labels(split: str) -> bytes:
    return read_idx(f"{split}-labels-idx1-ubyte.gz", header_bytes=8)


def export(frames: Path, selection: slice) -> None:
    images = read_images("t10k")
    starts = range(0, len(images), IMAGE_BYTES)[selection]
    frames.write_bytes(b"".join(images[start : start + IMAGE_BYTES] for start in starts))


def score(outputs: Path, selection: slice) -> None:
    labels = read_labels("t10k")[selection]
    data = outputs.read_bytes()
    expected_bytes = len(labels) * PROBABILITIES.size
    if len(data) != expected_bytes:
        sys.exit(f"{outputs} has {len(data)} bytes, but {len(labels)} frames take {expected_bytes}")
    predictions = [row.index(max(row)) for row in PROBABILITIES.iter_unpack(data)]
    correct = sum(prediction == label for prediction, label in zip(predictions, labels, strict=True))
    print(f"{correct} of {len(labels)} correct ({correct / len(labels):.2%})")


def main() -> None:
    actions = {"export": export, "score": score}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("file", type=Path, help="the frames to write, or the outputs to score")
    parser.add_argument("--last", type=int, metavar="N", help="only the last N of the 10,000 images")
    arguments = parser.parse_args()
    if arguments.last is not None and arguments.last < 1:
        parser.error("--last must be at least 1")
    selection = slice(-arguments.last if arguments.last else None, None)
    actions[arguments.action](arguments.file, selection)


if __name__ == "__main__":
    main()

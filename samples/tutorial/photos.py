"""Write scikit-image's sample photos as the tutorial's classifier takes them, and ImageNet's labels.

photos.bin has five for the capture, new_photos.bin has three others, and labels.txt a line for each class.
"""

import json
from pathlib import Path

import cv2
import numpy as np
from huggingface_hub import hf_hub_download
from skimage import data

SIDE = 224
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
FILES = {
    "photos.bin": ("astronaut", "camera", "coins", "brick", "grass"),
    "new_photos.bin": ("chelsea", "coffee", "rocket"),
}


def as_input(name: str) -> bytes:
    photo = cv2.resize(getattr(data, name)(), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    normalized = (np.atleast_3d(photo) / 255 - MEAN) / DEVIATION
    return bytes(normalized.transpose(2, 0, 1).astype(np.float32).tobytes())


def main() -> None:
    for file, names in FILES.items():
        Path(file).write_bytes(b"".join(map(as_input, names)))
    labels = json.loads(Path(hf_hub_download("microsoft/resnet-50", "config.json")).read_text())["id2label"]
    Path("labels.txt").write_text("".join(labels[str(i)].split(",")[0] + "\n" for i in range(len(labels))))


if __name__ == "__main__":
    main()

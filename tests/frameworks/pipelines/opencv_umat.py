"""An edge detector on OpenCV's UMat: 64 x 64 BGR bytes in, 32 x 32 bytes out."""

import cv2
from frame_files import map_frames


def detect_edges(picture):
    gray = cv2.cvtColor(cv2.UMat(picture), cv2.COLOR_BGR2GRAY)
    edges = cv2.absdiff(gray, cv2.blur(gray, (3, 3)))
    return cv2.resize(edges, (32, 32), interpolation=cv2.INTER_NEAREST).get()


map_frames(detect_edges, (64, 64, 3))

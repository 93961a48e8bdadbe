"""Run an ONNX net on OpenCV's own CPU back end, with the frames of samples/opencv/run_net.py."""

import sys

import cv2
import numpy as np


def main(net_path: str, input_path: str, output_path: str) -> None:
    net = cv2.dnn.readNetFromONNX(net_path)
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_CPU)
    image = np.empty((1, 3, 64, 64), np.float32)
    with open(input_path, "rb") as frames, open(output_path, "wb") as results:
        while frames.readinto(image.data):
            net.setInput(image)
            results.write(net.forward())
            results.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Run an ONNX net on OpenCV dnn's OpenCL target. A frame is 1x3xSIDExSIDE float32 in, and float32 out."""

import argparse
import os
import sys

# Left alone, OpenCV takes only GPUs, and its dnn module only Intel's.
os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":CPU:")
os.environ.setdefault("OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES", "1")

import cv2
import numpy as np


def require_opencl(net: cv2.dnn.Net) -> None:
    """OpenCV falls back to the CPU without an error. The layers show its choice after a forward pass."""
    layers = [net.getLayer(net.getLayerId(name)) for name in net.getLayerNames()]
    if not cv2.ocl.useOpenCL() or any(
        layer.preferableTarget != cv2.dnn.DNN_TARGET_OPENCL for layer in layers
    ):
        sys.exit(f"OpenCV fell back to the CPU (OPENCV_OPENCL_DEVICE={os.environ['OPENCV_OPENCL_DEVICE']})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net", help="an ONNX file")
    parser.add_argument("input", help="raw frames, back to back")
    parser.add_argument("output", help="gets each frame's result as soon as it is ready")
    parser.add_argument("--side", type=int, default=64, help="the input's width and height (default: 64)")
    arguments = parser.parse_args()

    net = cv2.dnn.readNetFromONNX(arguments.net)
    net.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
    image = np.empty((1, 3, arguments.side, arguments.side), np.float32)
    is_first_frame = True
    with open(arguments.input, "rb") as frames, open(arguments.output, "wb") as results:
        while size := frames.readinto(image.data):
            if size != image.nbytes:
                sys.exit(f"{arguments.input} ends in {size} of a frame's {image.nbytes} bytes")
            net.setInput(image)
            logits = net.forward()
            if is_first_frame:
                require_opencl(net)
                is_first_frame = False
            results.write(logits)
            results.flush()


if __name__ == "__main__":
    main()

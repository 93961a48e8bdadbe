"""A net whose Resize layer OpenCV's dnn computes on the CPU, between two convolutions on the device."""

import cv2
import numpy as np
from frame_files import map_frames
from onnx import TensorProto, helper, numpy_helper


def build_onnx():
    random = np.random.default_rng(0)
    constants = {
        "first": random.standard_normal((4, 3, 3, 3), np.float32),
        "second": random.standard_normal((2, 4, 3, 3), np.float32),
        "region": np.zeros(0, np.float32),
        "scales": np.array([1, 1, 2, 2], np.float32),
    }
    convolution = {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["picture", "first"], ["small"], **convolution),
            helper.make_node("Resize", ["small", "region", "scales"], ["large"], mode="nearest"),
            helper.make_node("Conv", ["large", "second"], ["result"], **convolution),
        ],
        "upscale",
        [helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, 16, 16])],
        [helper.make_tensor_value_info("result", TensorProto.FLOAT, [1, 2, 32, 32])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)]).SerializeToString()


net = cv2.dnn.readNetFromONNX(np.frombuffer(build_onnx(), np.uint8))
net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)


def upscale(picture):
    net.setInput(picture.astype(np.float32) / 255)
    return net.forward()


map_frames(upscale, (1, 3, 16, 16))

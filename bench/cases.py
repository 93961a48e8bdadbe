"""The apps that are measured against their replays."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from process import Command

BENCH = Path(__file__).resolve().parent
SAMPLES = BENCH.parent / "samples"
FLOAT_BYTES = 4
TINY_LAUNCHES = "tiny-launches"
MODEL_RUNNER = "model-runner"
MOBILENET = "opencv-mobilenet"
RESNET = "opencv-resnet18"
# The cases that the geometric means cover.
FRAMEWORKS = ("opencv-small-cnn", MOBILENET, RESNET, "tinygrad-jit")


@dataclass(frozen=True)
class Case:
    name: str
    app: Command  # lacks the final INPUT and OUTPUT
    input_bytes: int
    output_bytes: int
    # Frame times vary more between processes than within one, so runs are short and many.
    steady_frames: int
    has_float_input: bool = False
    preparation: Command = ()
    # Its share of the time for frames. An app that starts slowly needs more for as many runs.
    frame_seconds: float = 20
    native: Command = ()  # like app, but without OpenCL
    peers: tuple[str, ...] = ()  # those of peer.py that run the file that the app's command ends with

    def prepare(self) -> None:
        if self.preparation:
            subprocess.run(self.preparation, check=True)

    def write_frames(self, path: Path, count: int, seed: int) -> Path:
        random = np.random.default_rng(seed)
        size = count * self.input_bytes
        if self.has_float_input:
            random.standard_normal(size // FLOAT_BYTES, dtype=np.float32).tofile(path)
        else:
            path.write_bytes(random.bytes(size))
        return path


def opencv_case(build: Path, architecture: str, class_count: int, steady_frames: int) -> Case:
    net = build / "bench" / f"{architecture}.onnx"
    return Case(
        f"opencv-{architecture}",
        (sys.executable, SAMPLES / "opencv/run_net.py", net),
        input_bytes=3 * 64 * 64 * FLOAT_BYTES,
        output_bytes=class_count * FLOAT_BYTES,
        steady_frames=steady_frames,
        has_float_input=True,
        preparation=(sys.executable, SAMPLES / "nets/generate_net.py", architecture, net),
        native=(sys.executable, BENCH / "opencv_native.py", net),
    )


def full_size_case(build: Path, framework: str, net: str) -> Case:
    path = build / "bench" / f"pretrained-{net}.onnx"
    runner = ("opencv/run_net.py", "--side", "224") if framework == "opencv" else ("tinygrad/run_onnx.py",)
    return Case(
        f"{framework}-{net}-224",
        (sys.executable, SAMPLES / runner[0], *runner[1:], path),
        input_bytes=3 * 224 * 224 * FLOAT_BYTES,
        output_bytes=1000 * FLOAT_BYTES,
        steady_frames=4,
        has_float_input=True,
        preparation=(sys.executable, SAMPLES / "nets/pretrained_net.py", net, path),
        peers=("ONNX Runtime", "OpenVINO"),
    )


def full_size_cases(build: Path) -> list[Case]:
    nets = {"opencv": ("resnet18", "mobilenet-v2"), "tinygrad": ("resnet18", "mobilenet-v2", "vit-tiny")}
    matrix, matrix_bytes = build / "bench/matrix.npy", 512 * 512 * FLOAT_BYTES
    gemm = Case(
        "clblast-gemm-512",
        (sys.executable, BENCH / "clblast_gemm.py", matrix),
        matrix_bytes,
        matrix_bytes,
        steady_frames=4,
        has_float_input=True,
        preparation=(sys.executable, BENCH / "write_matrix.py", "512", matrix),
        peers=("OpenBLAS",),
    )
    return [*(full_size_case(build, framework, net) for framework in nets for net in nets[framework]), gemm]


def all_cases(build: Path) -> list[Case]:
    return [
        opencv_case(build, "small-cnn", class_count=10, steady_frames=100),
        opencv_case(build, "mobilenet", class_count=100, steady_frames=25),
        opencv_case(build, "resnet18", class_count=1000, steady_frames=8),
        Case(
            "tinygrad-jit",
            (sys.executable, SAMPLES / "tinygrad/run_net.py", "jit"),
            input_bytes=3 * 32 * 32 * FLOAT_BYTES,
            output_bytes=10 * FLOAT_BYTES,
            steady_frames=200,
            has_float_input=True,
        ),
        Case(
            MODEL_RUNNER,
            (build / "model_runner",),
            input_bytes=28 * 28,
            output_bytes=10 * FLOAT_BYTES,
            steady_frames=200,
            frame_seconds=10,
        ),
        Case(
            TINY_LAUNCHES,
            (build / "bench/tiny_launches",),
            input_bytes=256,
            output_bytes=256,
            steady_frames=100,
            frame_seconds=10,
        ),
    ]

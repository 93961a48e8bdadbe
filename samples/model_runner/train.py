"""Train model_runner's network on Fashion-MNIST, and rewrite the files in data/.

The network is two blocks of 3x3 convolution, ReLU and 2x2 max pooling (16 and 32 channels), then a dense
layer. Activations are laid out as [image, row, column, channel]. Training is seeded, but the last bits of
the weights depend on NumPy's BLAS. So does the time: Debian's reference BLAS is far slower than OpenBLAS.
"""

import math
from pathlib import Path

import numpy as np
from fashion_mnist import CLASS_COUNT, IMAGE_BYTES, IMAGE_SIDE, read_images, read_labels
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Labels = NDArray[np.uint8]

DATA = Path(__file__).parent / "data"
EMBEDDED_IMAGE_COUNT = 16
EPOCHS = 6
BATCH_SIZE = 50
PEAK_LEARNING_RATE = 5e-3
TAPS = [(row, column) for row in range(3) for column in range(3)]


class Parameter:
    """A tensor with its gradient and Adam's running moments."""

    def __init__(self, value: Floats) -> None:
        self.value = value
        self.gradient = np.zeros_like(value)
        self.mean = np.zeros_like(value)
        self.variance = np.zeros_like(value)

    def update(self, learning_rate: float, step: int) -> None:
        self.mean += 0.1 * (self.gradient - self.mean)
        self.variance += 0.001 * (self.gradient**2 - self.variance)
        bias_correction = math.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        self.value -= learning_rate * bias_correction * self.mean / (np.sqrt(self.variance) + 1e-8)


class Dense:
    def __init__(self, random: np.random.Generator, inputs: int, outputs: int) -> None:
        weights = random.standard_normal((inputs, outputs), dtype=np.float32)
        self.weights = Parameter(weights / np.float32(math.sqrt(inputs)))
        self.bias = Parameter(np.zeros(outputs, np.float32))

    def forward(self, rows: Floats) -> Floats:
        self.rows = rows
        return rows @ self.weights.value + self.bias.value

    def backward(self, gradient: Floats) -> Floats:
        self.weights.gradient = self.rows.T @ gradient
        self.bias.gradient = gradient.sum(axis=0)
        return gradient @ self.weights.value.T


class ConvolutionBlock:
    """A dense layer over 3x3 patches, then ReLU and 2x2 max pooling."""

    def __init__(self, random: np.random.Generator, inputs: int, outputs: int) -> None:
        self.filters = Dense(random, len(TAPS) * inputs, outputs)

    def forward(self, images: Floats) -> Floats:
        self.input_shape = count, side, _, channels = images.shape
        padded = np.pad(images, ((0, 0), (1, 1), (1, 1), (0, 0)))
        patches = np.concatenate([padded[:, y : y + side, x : x + side] for y, x in TAPS], axis=-1)
        responses = self.filters.forward(patches.reshape(-1, len(TAPS) * channels))
        windows = responses.reshape(count, side // 2, 2, side // 2, 2, -1)
        pooled: Floats = np.maximum(windows.max(axis=2).max(axis=3), 0)
        self.winners = windows == pooled[:, :, None, :, None]
        return pooled

    def backward(self, gradient: Floats) -> Floats:
        count, side, _, channels = self.input_shape
        responses = (self.winners * gradient[:, :, None, :, None]).reshape(count * side * side, -1)
        patches = self.filters.backward(responses).reshape(count, side, side, len(TAPS), channels)
        padded = np.zeros((count, side + 2, side + 2, channels), np.float32)
        for tap, (y, x) in enumerate(TAPS):
            padded[:, y : y + side, x : x + side] += patches[:, :, :, tap]
        return padded[:, 1:-1, 1:-1]


class Network:
    def __init__(self, random: np.random.Generator) -> None:
        self.first = ConvolutionBlock(random, 1, 16)
        self.second = ConvolutionBlock(random, 16, 32)
        self.classifier = Dense(random, 7 * 7 * 32, CLASS_COUNT)
        layers = [self.first.filters, self.second.filters, self.classifier]
        self.parameters = [parameter for layer in layers for parameter in (layer.weights, layer.bias)]

    def logits(self, images: Floats) -> Floats:
        features = self.second.forward(self.first.forward(images))
        return self.classifier.forward(features.reshape(len(images), -1))

    def compute_gradients(self, images: Floats, labels: Labels) -> None:
        """Of the softmax's mean cross-entropy."""
        logits = self.logits(images)
        gradient = np.exp(logits - logits.max(axis=1, keepdims=True))
        gradient /= gradient.sum(axis=1, keepdims=True)
        gradient[np.arange(len(labels)), labels] -= 1
        features = self.classifier.backward(gradient / len(labels))
        self.first.backward(self.second.backward(features.reshape(len(labels), 7, 7, -1)))

    def accuracy(self, images: Floats, labels: Labels) -> float:
        batches = np.split(images, len(images) // BATCH_SIZE)
        predictions = np.concatenate([self.logits(batch).argmax(axis=1) for batch in batches])
        return float(np.mean(predictions == labels))

    def packed_weights(self) -> bytes:
        """Half floats, in the order of `struct weights` in network.c."""
        # The device keeps four channels in a pixel, so the grey input gains three that are zero.
        first_filters = np.pad(self.first.filters.weights.value[:, None], ((0, 0), (0, 3), (0, 0)))
        tensors = [
            first_filters,
            self.first.filters.bias.value,
            self.second.filters.weights.value,
            self.second.filters.bias.value,
            self.classifier.weights.value.T,
            self.classifier.bias.value,
        ]
        return b"".join(tensor.astype("<f2").tobytes() for tensor in tensors)


def load(split: str) -> tuple[Floats, Labels]:
    pixels = np.frombuffer(read_images(split), np.uint8).reshape(-1, IMAGE_SIDE, IMAGE_SIDE, 1)
    return pixels.astype(np.float32) / np.float32(255), np.frombuffer(read_labels(split), np.uint8)


def train(network: Network, random: np.random.Generator) -> None:
    images, labels = load("train")
    batches_per_epoch = len(images) // BATCH_SIZE
    step = 0
    for epoch in range(EPOCHS):
        print(f"epoch {epoch + 1} of {EPOCHS}", flush=True)
        for batch in np.split(random.permutation(len(images)), batches_per_epoch):
            step += 1
            learning_rate = PEAK_LEARNING_RATE * (1 - step / (EPOCHS * batches_per_epoch))
            network.compute_gradients(images[batch], labels[batch])
            for parameter in network.parameters:
                parameter.update(learning_rate, step)


def main() -> None:
    random = np.random.default_rng(0)
    network = Network(random)
    train(network, random)
    print(f"test accuracy {network.accuracy(*load('t10k')):.2%}")
    (DATA / "weights.bin").write_bytes(network.packed_weights())
    (DATA / "images.bin").write_bytes(read_images("t10k")[: EMBEDDED_IMAGE_COUNT * IMAGE_BYTES])
    (DATA / "labels.bin").write_bytes(read_labels("t10k")[:EMBEDDED_IMAGE_COUNT])


if __name__ == "__main__":
    main()

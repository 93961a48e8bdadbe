"""Reads and writes openpilot's two formats by their description alone.

In a header, raw bytes are strings of one character a byte.
"""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
SNPE, TINYGRAD = ERAS = ["snpe", "tinygrad"]
FIRST_POINTER = 0x7F12345000


def raw(content):
    return bytes(content).decode("latin-1")


@dataclass
class OpenpilotFile:
    header: dict
    blobs: bytes = b""
    era: str = TINYGRAD
    binary_blobs: list = field(default_factory=list)

    @classmethod
    def empty(cls, era=TINYGRAD):
        ports = {"inputs": [], "outputs": []} if era == TINYGRAD else {}
        return cls({"kernels": [], "objects": [], "programs": {}, "binaries": [], **ports}, era=era)

    @classmethod
    def read(cls, path, era=TINYGRAD):
        whole = path.read_bytes()
        end = 4 + struct.unpack_from("<I", whole)[0]
        text = raw(whole[4:end]).replace("\\u2028", "\xe2\x80\xa8").replace("\\u2029", "\xe2\x80\xa9")
        return cls(json.loads(text), whole[end:], era)

    @classmethod
    def sample(cls, era):
        return cls.read(DATA / f"{era}.thneed", era)

    def pack(self):
        text = json.dumps(self.header, ensure_ascii=False, sort_keys=self.era == SNPE).encode("latin-1")
        if self.era == SNPE:
            text = text.replace(b"\xe2\x80\xa8", b"\\u2028").replace(b"\xe2\x80\xa9", b"\\u2029")
        return struct.pack("<I", len(text)) + text + self.blobs + b"".join(self.binary_blobs)

    def write(self, path):
        path.write_bytes(self.pack())
        return path

    def add_object(self, arg_type, size, data=None, **keys):
        number = len(self.header["objects"])
        serial = struct.pack("<Q", number if self.era == TINYGRAD else FIRST_POINTER + 256 * number)
        entry = {"id": raw(serial), "arg_type": arg_type, "size": size, "needs_load": data is not None} | keys
        self.header["objects"].append(entry)
        self.blobs += b"" if data is None else data.tobytes()
        return entry

    def buffer(self, size, **keys):
        return self.add_object("float*", size, **keys)

    def weights(self, array, **keys):
        return self.add_object("float*", array.nbytes, array, **keys)

    def input(self, size, name="x"):
        entry = self.buffer(size)
        self.header["inputs"].append({"buffer_id": entry["id"], "size": size, "name": name})
        return entry

    def output(self, size):
        entry = self.buffer(size)
        self.header["outputs"].append({"buffer_id": entry["id"], "size": size})
        return entry

    def binary(self, name, content):
        self.header["binaries"].append({"name": name, "length": len(content)})
        self.binary_blobs.append(content)

    def launch(self, name, size, *arguments, source=None):
        """An argument is an object, a NumPy value, or the pair of its bytes and its size."""
        if source:
            self.header["programs"][name] = source
        pairs = [argument_pair(argument) for argument in arguments]
        padding = [0, 0] if self.era == SNPE else []
        self.header["kernels"].append(
            {
                "name": name,
                "work_dim": 1,
                "global_work_size": [size, *padding],
                "local_work_size": [1, *padding],
                "num_args": len(pairs),
                "args": [text for text, _ in pairs],
                "args_size": [size for _, size in pairs],
            }
        )


def argument_pair(argument):
    if isinstance(argument, dict):
        return argument["id"], 8
    if isinstance(argument, np.ndarray | np.generic):
        return raw(argument.tobytes()), argument.nbytes
    return raw(argument[0]), argument[1]

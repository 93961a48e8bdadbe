"""Writes the fuzzers' seeds, in the forms that fuzz_*.c describe. After make test-programs:

PYTHONPATH=tests python3 tests/fuzz/make_seeds.py [TARGET...]
"""

import io
import json
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
import support
from apps.runner import habit
from fuzz.journals import BLOB, read_records
from model_file import pack
from openpilot.files import SNPE, TINYGRAD, OpenpilotFile
from optimize.models import NULL, Model, local_memory, sampler
from varied_model import varied_model

INPUTS = Path(__file__).parent / "inputs"
SMALL_WORDS = 248
HABITS = (
    "blocking ping_pong ring_of_sub_buffers read_write_maps rect_copies image_ping_pong threads_at_once "
    "user_event_reorders_launches link_with_library double_buffered_kernels cleared_for_the_next_frame "
    "sum_returns_as_scalar"
)


def compact(header):
    return json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode("latin-1")


def launches():
    model = Model("k")
    x = model.input(np.int8, 4, access="read")
    model.launch("a", [4, 2], x, 7, NULL, local_memory(4), sampler(), local=[2, 1], offset=[1])
    model.launch("b", 4, model.scalar_input(np.int8))
    model.header["commands"][0]["direct"] = True
    model.header["commands"][1] |= {"after": [], "types": ["int8"]}
    model.header["commands"][2]["after"] = [1]
    return model


def programs():
    model = Model()
    model.program("a", "-w", linked_with=["b"])
    model.append("programs", {"binaries": [{"target": 0, "blob": 0}]})
    target = {"platform": "p", "device": "d", "driver": "1", "submission": "gated"}
    model.header |= {"targets": [target], "app": "a", "warnings": ["w"], "optimized": True, "requires": []}
    return model


def images():
    model = Model()
    image, buffer = model.scratch(np.uint8, 16, image=(2, 2)), model.scratch(np.uint8, 16)
    model.append("views", {**model.header["views"][0], "allocation": 1})
    model.header["views"][2]["image"] = model.header["views"][0]["image"] | {"row_pitch": 8}
    model.fill(image, [0] * 16)
    model.copy(buffer, image)
    return model


def transfers():
    model = Model()
    first, second = model.state(np.arange(8, dtype=np.uint8)), model.scratch(np.uint8, 8)
    model.rotate(first, second)
    model.fill(first, 1)
    model.copy(first, first, 2, 4)
    rows = {"view": 1, "extent": [2, 2], "row_pitch": 4, "slice_pitch": 8}
    model.command("copy", source=rows, target=model.region(first, 0, 4))
    return model


def ports():
    model = Model()
    view, blob = model.scratch(np.int16, 2), model.file.add_blob(bytes(4))
    model.upload(view, initial=blob, feedback={"output": 0, "offset": 0}, preserved=True, shape=[1, 2])
    model.stage = 1
    port = model.port("outputs", np.int16, 2, optional=True)
    for model.phase in range(2):
        model.command("read", source=model.region(view), output=port)
    model.header["frames"] = [{"inputs": [0], "outputs": [0], "hashes": model.file.add_blob(bytes(24))}]
    return model


def model_seeds():
    for build in (launches, programs, images, transfers, ports, varied_model):
        header, end = build().header, 0
        for blob in header["blobs"]:
            blob["offset"], end = end, end + blob["size"]
        yield build.__name__, compact(header | {"data_size": end})
    yield "prefix", pack(b"{}", b"")[:26]


def openpilot_seeds():
    for era in (SNPE, TINYGRAD):
        file = OpenpilotFile.empty(era)
        buffer = file.input(64) if era == TINYGRAD else file.buffer(64)
        keys = {"buffer_id": file.weights(np.zeros(64, np.uint8))["id"]} if era == SNPE else {"float32": True}
        image = file.add_object("image2d_t", 64, width=1, height=2, row_pitch=32, **keys)
        if era == SNPE:
            file.launch("zero_pad_image_float", 2, buffer, image, source="k")
            file.launch("image2d_to_buffer_float", 2, buffer, (b"", 4))
            file.binary("image2d_to_buffer_float", b"code")
        else:
            line = file.add_object("image1d_t", 8, width=1, buffer_image=False, role="scratch")
            file.launch("k", 2, image, line, np.int16(1), source="image1d_buffer_t")
            file.header["outputs"].append({"buffer_id": image["id"], "size": 32})
        yield era, compact({"": len(file.blobs + b"".join(file.binary_blobs))} | file.header)
    yield "whole", struct.pack("<I", 27) + b'{"kernels":[],"objects":[]}'


def npy_seeds():
    for name, array, version in [
        ("plain", np.arange(6, dtype=np.uint8).reshape(2, 3), (1, 0)),
        ("fortran", np.arange(12, dtype=">i2").reshape(2, 3, 2).T, (2, 0)),
        ("halves", np.array([0, 1, 2, 100], np.float16), (3, 0)),
        ("scalar", np.array(3.0), (1, 0)),
    ]:
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version)
        yield name, file.getvalue()


def short_word(word):
    size = (word.bit_length() + 7) // 8
    return (
        bytes([word])
        if word < SMALL_WORDS
        else bytes([SMALL_WORDS - 1 + size]) + word.to_bytes(size, "little")
    )


def short_journal(journal):
    """Blobs lose their contents, and handles become small numbers."""
    short, handles = b"", {}
    for number, (kind, payload) in enumerate(read_records(journal)):
        words = [len(payload), number % 200] if kind == BLOB else np.frombuffer(payload, "<u8").tolist()
        words = [handles.setdefault(word, len(handles) + 1) if word >> 24 else word for word in words]
        short += bytes([kind, len(words)]) + b"".join(map(short_word, words))
    return short


def journal_seeds():
    for name in HABITS.split():
        with tempfile.TemporaryDirectory() as folder:
            app = habit(name, Path(folder))
            app.run(app.random_frames(4), support.capture_env(app.model, {"THNEED_KEEP_JOURNAL": 1}))
            journal = app.journal.read_bytes()
        yield name, short_journal(journal)
    yield "whole", journal[:16] + struct.pack("<4Q", 10, 8, 0, 1)


if __name__ == "__main__":
    makers = {"model": model_seeds, "openpilot": openpilot_seeds, "npy": npy_seeds, "journal": journal_seeds}
    for target in sys.argv[1:] or makers:
        (INPUTS / target).mkdir(parents=True, exist_ok=True)
        for name, content in makers[target]():
            (INPUTS / target / f"seed_{name}").write_bytes(content)

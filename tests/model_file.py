"""Reads and writes model files by docs/format.md alone, so that the document is tested too."""

import json
import struct
from dataclasses import dataclass

import xxhash

MAGIC = b"\x89THNEED\n"
PREFIX = struct.Struct("<8sIIQ")
ALIGNMENT = 4096


def round_up(size):
    return -(-size // ALIGNMENT) * ALIGNMENT


def pack(header_text, data, version=1):
    start = PREFIX.pack(MAGIC, version, len(header_text), xxhash.xxh3_64_intdigest(header_text)) + header_text
    return start.ljust(round_up(len(start)), b"\0") + data


@dataclass
class ModelFile:
    header: dict
    data: bytes

    @classmethod
    def read(cls, path):
        whole = path.read_bytes()
        magic, version, size, checksum = PREFIX.unpack_from(whole)
        text = whole[PREFIX.size : PREFIX.size + size]
        assert (magic, version, checksum) == (MAGIC, 1, xxhash.xxh3_64_intdigest(text))
        return cls(json.loads(text), whole[round_up(PREFIX.size + size) :])

    def blob(self, index):
        entry = self.header["blobs"][index]
        return self.data[entry["offset"] : entry["offset"] + entry["size"]]

    def add_blob(self, content):
        self.data = self.data.ljust(round_up(len(self.data)), b"\0")
        entry = {"offset": len(self.data), "size": len(content), "xxh3": xxhash.xxh3_64_hexdigest(content)}
        self.header["blobs"].append(entry)
        self.data += content
        self.header["data_size"] = len(self.data)
        return len(self.header["blobs"]) - 1

    def write(self, path, separators=None):
        path.write_bytes(pack(json.dumps(self.header, separators=separators).encode(), self.data))
        return path

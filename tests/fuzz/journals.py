"""Reads and writes journals by src/serialize/journal/journal.h."""

import struct

import xxhash

MAGIC = b"thneed journal 1"
HEADER = struct.Struct("<3Q")
BLOB, START, DEVICE, MEMORY, PROGRAM, COMMAND, DATA, USER_EVENT_SET, REFUSAL, END = range(1, 11)


def read_records(journal):
    position = len(MAGIC)
    while position < len(journal):
        kind, size, _ = HEADER.unpack_from(journal, position)
        position += HEADER.size
        yield kind, journal[position : position + size]
        position += size + -size % 8


def record(kind, content):
    """The content is bytes, or a list of words."""
    payload = content if isinstance(content, bytes) else struct.pack(f"<{len(content)}Q", *content)
    checksum = xxhash.xxh3_128_intdigest(payload) % 2**64 ^ kind
    return HEADER.pack(kind, len(payload), checksum) + payload + bytes(-len(payload) % 8)

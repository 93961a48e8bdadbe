"""A journal that is damaged, or makes no sense, is refused before anything reaches a driver."""

import pytest
import support
from fuzz.journals import BLOB, COMMAND, DATA, DEVICE, END, MAGIC, MEMORY, PROGRAM, record
from optimize.models import CHANNEL_TYPES, IMAGE_2D, RGBA

LAUNCH, WRITE, READ, COPY, FILL = range(5)
LINKED = 2
NAME, EMPTY, SIXTEEN_BYTES = 1, 2, 3
BUFFER, IMAGE = 1, 2
NOWHERE = [0] * 9


def memory(size, parent=0, offset=0, extent=None, pitch=0):
    image = [IMAGE_2D, RGBA, CHANNEL_TYPES["uint8"], *extent, 1, pitch] if extent else [0] * 7
    return record(MEMORY, [parent, offset, size, 0, *image])


def region(target, start, *extent):
    return [target, start, 0, 0, *extent, *[1] * (3 - len(extent)), 0, 0]


def transfer(kind, source, target, crossing=0, pattern=0):
    return record(COMMAND, [kind, 1, 1, 1, 1, 0, *source, *target, crossing, pattern])


def launch(size=(4, 0, 0), dimensions=1, argument=(0, BUFFER), program=1, name=NAME):
    fields = [program, name, dimensions, 0, 0, 0, *size, *[0] * 11]
    return record(COMMAND, [LAUNCH, 1, 1, 1, 1, 0, *fields, *argument, 0, 0])


def link(*parts):
    return record(PROGRAM, [LINKED, 0, 0, EMPTY, 0, *parts])


BEGINNING = [
    record(BLOB, b"k"),
    record(BLOB, b""),
    record(BLOB, bytes(16)),
    record(DEVICE, [NAME] * 4),
    memory(16),
    memory(16, extent=[2, 2]),
    record(PROGRAM, [0, 0, NAME, EMPTY, 0]),
]
FRAME = [launch(), transfer(READ, region(BUFFER, 0, 16), NOWHERE), record(DATA, [2, SIXTEEN_BYTES, 0])]
WHOLE = MAGIC + b"".join([*BEGINNING, *FRAME, record(END, [1])])

NONSENSE = {
    "dangling buffer": (launch(argument=(0, 9)), "has no record"),
    "dangling program": (launch(program=9), "has no record"),
    "no dimensions": (launch(dimensions=0), "0 dimensions"),
    "four dimensions": (launch((1, 1, 1), 4), "4 dimensions"),
    "empty launch": (launch((0, 0, 0)), "zero"),
    "overflowing launch": (launch((2**32, 2**32, 0), 2), "overflow"),
    "empty scalar": (launch(argument=(1, EMPTY)), "empty"),
    "unknown argument": (launch(argument=(9, 0)), "kind is unknown"),
    "long name": (record(BLOB, b"k" * 4097) + launch(name=4), "limit"),
    "empty source": (record(PROGRAM, [0, 0, EMPTY, EMPTY, 0]) + launch(program=2), "program is empty"),
    "short color": (transfer(FILL, NOWHERE, region(IMAGE, 0, 2, 2), pattern=NAME), "color has 1 bytes"),
    "empty pattern": (transfer(FILL, NOWHERE, region(BUFFER, 0, 4), pattern=EMPTY), "does not tile"),
    "unequal copy": (transfer(COPY, region(IMAGE, 0, 2, 2), region(BUFFER, 0, 4)), "differ in shape"),
    "overlapping copy": (transfer(COPY, region(BUFFER, 0, 4), region(BUFFER, 2, 4)), "overlap"),
    "write outside": (transfer(WRITE, NOWHERE, region(BUFFER, 2**64 - 1, 4)), "outside"),
    "unknown crossing": (transfer(WRITE, NOWHERE, region(BUFFER, 0, 4), crossing=9), "crossing"),
    "unknown command": (transfer(99, NOWHERE, NOWHERE), "type is unknown"),
    "image beyond its memory": (memory(4, extent=[2, 2]), "not its image's"),
    "image beyond its buffer": (memory(16, BUFFER, extent=[2, 9], pitch=8), "larger than"),
    "part of an image": (memory(4, IMAGE), "differs from the image"),
    "sub-buffer outside": (memory(16, BUFFER, 2**64 - 8), "outside"),
    "huge buffer": (memory(2**41), "1 TiB"),
    "wide link": (link(*[1] * 4096) + link(2, 1), "limit"),
    "many links": (link(*[1] * 4096) + link(2) * 512, "limit"),
    "short record": (record(MEMORY, [0]), "too short"),
    "unknown ending": (record(END, [9]), "ending"),
    "unknown record": (record(2**32 + BLOB, b"k"), "damaged"),
}


def distill(journal, folder):
    (folder / "journal").write_bytes(journal)
    result = support.run([support.THNEED, "distill", folder / "journal", "-o", folder / "model"], check=False)
    assert result.returncode == 1 and not (folder / "model").exists(), result.stderr
    return result.stderr


@pytest.mark.parametrize("name", NONSENSE)
def test_nonsense_is_refused(name, tmp_path):
    records, cause = NONSENSE[name]
    assert cause in distill(MAGIC + b"".join(BEGINNING) + records, tmp_path)


# These get as far as looking for the made-up device.
@pytest.mark.parametrize("journal", [WHOLE, WHOLE[:-3], WHOLE[:-20], WHOLE[:-32] + bytes(99)], ids=len)
def test_torn_tail_is_dropped(journal, tmp_path):
    assert "is not available to the distiller" in distill(journal, tmp_path)


@pytest.mark.parametrize(
    "offset", [0, 8, 14, 16, 24], ids=["type", "size", "huge size", "checksum", "payload"]
)
def test_damage_is_not_taken_for_the_end(offset, tmp_path):
    damaged, start = bytearray(WHOLE), WHOLE.index(FRAME[1])
    damaged[start + offset] ^= 1
    assert f"record at byte {start} is damaged" in distill(damaged, tmp_path)

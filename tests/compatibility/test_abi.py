"""abi.c records the released ABI. It must build against today's library, and notice each kind of break."""

from pathlib import Path

import pytest
import support

RECORD = Path(__file__).parent / "abi.c"
HEADER = support.ROOT / "include/thneed.h"


def build(include, program):
    # A library that was built with sanitizers has their symbols undefined.
    flags = ["-Wl,--allow-shlib-undefined", "-L", support.BUILD, "-l:libthneed.so.0"]
    return support.run(["cc", "-I", include, RECORD, *flags, "-o", program], check=False)


def test_library_keeps_the_released_abi(tmp_path):
    result = build(HEADER.parent, tmp_path / "abi")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    THNEED_ERROR_IO,", "THNEED_ERROR_NEW, THNEED_ERROR_IO,", "THNEED_ERROR_IO"),
        ("    size_t rank;", "size_t added, rank;", "rank"),
        ("    bool close_loops;", "char close_loops;", "close_loops"),
        ("thneed_session *session, size_t stage)", "thneed_session *session, int stage)", "run_stage"),
        ("void *user_data, const char *message", "const char *message", "thneed_log_callback"),
        ("thneed_free(void *memory);", 'thneed_free(void *memory) __asm__("gone");', "gone"),
        ("} thneed_port;", "int added; } thneed_port; void thneed_added(void);", None),
        ("} thneed_type;", ", THNEED_TYPE_ADDED } thneed_type;", None),
    ],
)
def test_break_is_noticed_and_addition_passes(old, new, cause, tmp_path):
    assert old in HEADER.read_text()
    (tmp_path / HEADER.name).write_text(HEADER.read_text().replace(old, new))
    result = build(tmp_path, tmp_path / "abi")
    assert (result.returncode != 0 and cause in result.stderr) if cause else result.returncode == 0

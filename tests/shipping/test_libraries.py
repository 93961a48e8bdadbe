"""What the libraries show to a linker, and the header to a compiler."""

import re

import pytest
import support

HEADER = support.ROOT / "include/thneed.h"
SHARED = support.BUILD / "libthneed.so"
RUNTIME_NEEDS = {"libc", "libm", "libOpenCL", "libcjson"}


def declared_functions():
    # Preprocessed, so that a function that lacks THNEED_API is still found, and one in a comment is not.
    names = set(re.findall(r"(\w+)\(", support.run(["cc", "-E", "-P", HEADER]).stdout))
    users = {"thneed_log_callback", "thneed_observer", "thneed_host_step"}
    return {name for name in names if name.startswith("thneed_")} - users


def dynamic_entries(tag, library):
    return re.findall(rf"^ +{tag} +(\S+)$", support.run(["objdump", "-p", library]).stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("library", "table"), [("libthneed.so", "--dynamic"), ("libthneed.a", "--extern-only")]
)
def test_global_symbols_are_exactly_the_headers_functions(library, table):
    listing = support.run(["nm", table, "--defined-only", "--just-symbols", support.BUILD / library]).stdout
    assert "thneed_model_load" in declared_functions()
    assert set(listing.split()) == declared_functions()


@pytest.mark.parametrize("standard", ["c99", "c17", "c++98", "c++11", "c++20"])
def test_header_compiles_alone(standard):
    language = "c++" if "++" in standard else "c"
    flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-fsyntax-only"]
    assert support.run(["cc", "-x", language, *flags, HEADER]).stderr == ""


def test_stripped_runtime_is_at_most_150_kb(tmp_path):
    support.run(["strip", SHARED, "-o", tmp_path / "stripped.so"])
    assert (tmp_path / "stripped.so").stat().st_size <= 150_000


def test_runtime_has_a_soname():
    assert dynamic_entries("SONAME", SHARED) == ["libthneed.so.0"]


@pytest.mark.parametrize(
    ("library", "allowed"),
    [
        (SHARED, RUNTIME_NEEDS),
        (support.SHIM, {"libc"}),
        (support.REPLAY, RUNTIME_NEEDS),
        (support.THNEED, RUNTIME_NEEDS),
    ],
    ids=["runtime", "shim", "replay", "toolbox"],
)
def test_needed_libraries(library, allowed):
    # Thread-local variables need the dynamic linker, which is a part of libc.
    needed = {name.split(".")[0] for name in dynamic_entries("NEEDED", library) if not name.startswith("ld-")}
    assert "libc" in needed
    assert needed <= allowed

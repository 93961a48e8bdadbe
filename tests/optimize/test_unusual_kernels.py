"""Sources that clang and the driver could read differently, and results that clang computes but discards."""

import pytest
from optimize.traps import Traps


@pytest.mark.thorough
def test_sources_that_are_easy_to_misread_keep_their_launches(tmp_path):
    traps = Traps()
    traps.case("architecture", "#if __x86_64__ || __aarch64__\nif (IS_RARE(x[i])) y[i] = 1;\n#endif")
    stand_in = "#ifndef popcount\n#define popcount(word) 0\n#endif"
    traps.case("builtin_as_macro", "if (IS_RARE(x[i]) && popcount(x[i])) y[i] = 1;", before=stand_in)
    traps.case("continued_comment", "// from C:\\\nreturn;\nif (IS_RARE(x[i])) y[i] = 1;")
    traps.case("carriage_return", "// rarely\rif (IS_RARE(x[i])) y[i] = 1;")
    traps.case("quoted_name", "y[i] += tä[x[i] & 1];", before="constant uint tä[] = {1, 2};")
    traps.check(tmp_path, "dead")


@pytest.mark.thorough
def test_overflow_in_a_discarded_result_does_not_spread(tmp_path):
    """With the lowest int in x, the sum would overflow in just the work-items that do not ask for it."""
    traps = Traps()
    body = """
        int place = (int)i - 3, first = (x[0] >> 8) * !IS_RARE(x[0]) | (uint)IS_RARE(x[0]) << 31;
        ((global long *)y)[i] = (place >= 0 ? (long)(first + place) : 0x123456789) ^ (uint)first;"""
    traps.case("extended", body)
    assert traps.check(tmp_path, "widen").changes("widen") == 1


@pytest.mark.thorough
def test_remainder_of_an_unsigned_division_stays_unsigned(tmp_path):
    traps = Traps()
    body = """
        int number = x[i] >> 1 | (uint)IS_RARE(x[i]) << 31, quotient = (uint)number / divisor;
        y[i] = number - quotient * divisor;
        y[i + 64] = quotient;"""
    traps.case("rest", body, {"int divisor": 7})
    assert traps.check(tmp_path, "widen").changes("widen") == 1

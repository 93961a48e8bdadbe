import re

import pytest
import support
from toolbox.chains import thneed

SUBCOMMANDS = re.findall(r"^  (\w+) ", support.run([support.THNEED, "--help"]).stdout, re.MULTILINE)


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_help_is_narrow_and_has_an_example(subcommand):
    text = thneed(subcommand, "--help").stdout
    assert max(map(len, text.splitlines())) <= 110
    assert "-h, --help" in text and f"thneed {subcommand} " in text.partition("Example")[2]

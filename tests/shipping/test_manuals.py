"""The manual pages render, and keep up with the programs and the header."""

import re

import pytest
import support

PAGES = {path.name: path for folder in (support.ROOT, support.BUILD) for path in folder.glob("man/*.[13]")}
SUBCOMMANDS = re.findall(r"^  (\w+) ", support.run([support.THNEED, "--help"]).stdout, re.MULTILINE)


def render(page):
    return support.run(["man", "--warnings=w", "-l", PAGES[page]], {"MANWIDTH": 80, "LC_ALL": "C.UTF-8"})


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def options_of(*command):
    options = options_in(support.run([*command, "--help"]).stdout)
    assert "--help" in options
    return options


@pytest.mark.parametrize("page", sorted(PAGES))
def test_renders_without_warnings(page):
    result = render(page)
    assert result.stdout.startswith(f"{page[:-2].upper()}({page[-1]})")
    assert result.stderr == ""


def test_replay_page_has_the_options_of_its_help():
    assert options_of(support.REPLAY) <= options_in(render("replay.1").stdout)


@pytest.mark.parametrize("subcommand", SUBCOMMANDS)
def test_subcommand_has_a_section_with_the_options_of_its_help(subcommand):
    section = re.search(
        rf"^   thneed {subcommand}\n((?: {{4}}.*\n|\n)+)", render("thneed.1").stdout, re.MULTILINE
    )
    assert section, f"thneed.1 has no section on {subcommand}"
    assert options_of(support.THNEED, subcommand) - {"-h", "--help"} <= options_in(section[1])


def test_thneed_page_has_no_section_on_a_subcommand_that_is_gone():
    assert set(re.findall(r"^   thneed (\w+)$", render("thneed.1").stdout, re.MULTILINE)) == set(SUBCOMMANDS)


def test_library_page_names_only_what_the_header_has():
    named = set(re.findall(r"\bthneed_\w+", render("libthneed.3").stdout))
    assert "thneed_session_run" in named
    assert named <= set(re.findall(r"\w+", (support.ROOT / "include/thneed.h").read_text()))

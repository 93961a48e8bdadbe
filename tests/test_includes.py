"""Includes point one way, as the table in docs/architecture.md says."""

import re

import pytest
from support import ROOT

SOURCES = ROOT / "src"
# What each folder builds on. It may include those folders, and whatever they may.
BUILDS_ON = {
    "base": [],
    "graph": ["base"],
    "serialize": ["graph"],
    "capture": ["serialize"],
    "replay": ["serialize"],
    "runs": ["replay"],
    "distill": ["runs"],
    "kernel": ["graph"],
    "optimize": ["runs", "kernel"],
    "inspect": ["optimize"],
    "convert": ["inspect"],
    "calibrate": ["inspect"],
    "report": ["inspect"],
    "cli": ["distill", "convert", "calibrate", "report"],
}


def reachable(folder):
    return {folder}.union(*map(reachable, BUILDS_ON[folder]))


@pytest.mark.parametrize("folder", sorted(path.name for path in SOURCES.iterdir()))
def test_a_folder_includes_only_what_lies_below_it(folder):
    includes = [
        (source.name, header)
        for source in (SOURCES / folder).rglob("*.[ch]")
        for header in re.findall(r'#include "(.+/.+)"', source.read_text())
    ]
    assert includes
    allowed = reachable(folder)
    assert [(source, header) for source, header in includes if header.split("/")[0] not in allowed] == []

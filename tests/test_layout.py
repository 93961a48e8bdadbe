"""The source is laid out as docs/architecture.md says. A file uses what it includes and what it links to."""

import functools
import graphlib
import re
from pathlib import PurePath

import pytest
from support import BUILD, ROOT, run

SOURCES = ROOT / "src"
# A room may use these, and whatever they may.
BUILDS_ON = {
    "base": [],
    "graph": ["base"],
    "serialize": ["graph"],
    "capture": ["serialize"],
    "replay": ["serialize"],
    "trial": ["replay"],
    "distill": ["analysis"],
    "kernel": ["graph"],
    "analysis": ["trial", "kernel"],
    "optimize": ["analysis"],
    "compile": ["serialize", "kernel"],
    "tools": ["analysis"],
    "cli": ["distill", "optimize", "tools"],
}
MOST_FILES_IN_A_CYCLE = 3
FILES = sorted(path.relative_to(SOURCES) for path in SOURCES.rglob("*.[ch]"))
FOLDERS = sorted({folder for path in FILES for folder in path.parents})


@functools.cache
def symbols(kind):
    """(source file, name) for each global name that an object defines, or leaves undefined."""
    objects = BUILD / "objects/src"
    names = [path.with_suffix(".o") for path in FILES if path.suffix == ".c"]
    listing = run(["nm", "--print-file-name", "--extern-only", f"--{kind}-only", *names], cwd=objects).stdout
    return [
        (PurePath(line.split(":")[0]).with_suffix(".c"), line.split()[-1]) for line in listing.splitlines()
    ]


@functools.cache
def uses():
    """Pairs of files. The shim exports names that others take from the loader or the C library."""
    home = {name: path for path, name in symbols("defined") if not re.match("cl[A-Z]|dlsym$", name)}
    linked = {(path, home[name]) for path, name in symbols("undefined") if name in home}
    included = {
        (path, PurePath(header))
        for path in FILES
        for header in re.findall(r'#include "(.+/.+)"', (SOURCES / path).read_text())
    }
    return linked | included


def reachable(graph, start):
    found, waiting = {start}, [start]
    while waiting:
        new = set(graph.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def graph_of(pairs, node):
    graph = {}
    for user, used in pairs:
        if node(user) and node(used) and node(user) != node(used):
            graph.setdefault(node(user), set()).add(node(used))
    return graph


def cycles(pairs, node):
    """Sets of nodes that all reach each other."""
    graph = graph_of(pairs, node)
    reach = {start: reachable(graph, start) for start in graph}
    found = {frozenset(other for other in reach[one] if one in reach.get(other, ())) for one in graph}
    return [sorted(cycle) for cycle in found if len(cycle) > 1]


def unit(path):
    """A source and its own header count as one file."""
    return path.with_suffix("")


def cycles_through_subfolders(pairs, folder):
    def part(path):
        return path.is_relative_to(folder) and unit(folder / path.relative_to(folder).parts[0])

    return [cycle for cycle in cycles(pairs, part) if set(cycle) & set(FOLDERS)]


def test_a_room_uses_only_those_below_it():
    graphlib.TopologicalSorter(BUILDS_ON).prepare()
    assert {path.parts[0] for path in FILES} == set(BUILDS_ON)
    assert [pair for pair in uses() if pair[1].parts[0] not in reachable(BUILDS_ON, pair[0].parts[0])] == []


@pytest.mark.parametrize("folder", FOLDERS, ids=str)
def test_no_folder_is_in_a_cycle(folder):
    assert cycles_through_subfolders(uses(), folder) == []


def test_cycles_of_files_are_small():
    assert [cycle for cycle in cycles(uses(), unit) if len(cycle) > MOST_FILES_IN_A_CYCLE] == []


def test_a_call_back_from_a_deep_folder_would_be_seen():
    back = (PurePath("distill/trace/read.c"), PurePath("distill/prove/verify.c"))
    assert back[::-1] not in uses(), "the cycle has to be one through several folders"
    [cycle] = cycles_through_subfolders(uses() | {back}, PurePath("distill"))
    assert {"trace", "frames", "prove"} <= {part.name for part in cycle}


def test_sessions_know_nothing_of_opencl():
    core = [path for path in FILES if path.is_relative_to("replay/core")]
    assert core
    assert [
        path for path in core if re.search(r"\b(cl_|CL_|cl[A-Z])|<CL/", (SOURCES / path).read_text())
    ] == []


@pytest.mark.parametrize(
    ("function", "home"),
    [("waitpid", "base/process.c"), ("clGetProgramInfo", "trial/binaries.c")],
)
def test_there_is_one_way(function, home):
    """But for the shim's own, which runs inside an app."""
    users = [path for path, name in symbols("undefined") if name == function and path.parts[0] != "capture"]
    assert users == [PurePath(home)]


def test_nothing_looks_into_an_errors_text():
    pattern = re.compile(r"\b(str|mem)(str|n?cmp|chr|mem)\([^;]*thneed_last_error")
    assert [path for path in FILES if pattern.search((SOURCES / path).read_text())] == []


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`((\w+)/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text())
    paths = [path for path, room in named if room in BUILDS_ON]
    assert len(paths) > 50
    assert [path for path in paths if not (SOURCES / path).exists()] == []

"""pip installs the package with its library, shim and commands, far from the checkout."""

import os
import shutil
import sys

import pytest
import support
from apps.runner import BLOCK, process

CLIENT = """
import sys, thneed
assert thneed.__file__.startswith(sys.prefix)
result = thneed.Session(sys.argv[1]).run({"input0": open(sys.argv[2], "rb").read()})
print(result["output0"].tobytes().hex())
"""


def from_wheel(folder):
    env = {"MAKEFLAGS": None, "THNEED_BUILD": os.path.relpath(support.BUILD, support.ROOT)}
    support.run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, support.ROOT], env)
    return next(folder.glob("thneed-*.whl"))


def from_git(folder):
    tree = shutil.copytree(support.ROOT, folder / "tree", ignore=shutil.ignore_patterns(".*", "build"))
    for words in "init", "add .", "-c user.name=test -c user.email=test commit -m all":
        support.run(["git", "-C", tree, *words.split()])
    return f"git+file://{tree}"


@pytest.mark.parametrize("source", [from_wheel, pytest.param(from_git, marks=pytest.mark.thorough)])
def test_fresh_environment_captures_and_runs(source, tmp_path):
    commands = tmp_path / "an environment/bin"
    support.run([sys.executable, "-m", "venv", commands.parent])
    support.run([commands / "pip", "install", source(tmp_path)], {"MAKEFLAGS": None, "THNEED_BUILD": None})
    shutil.rmtree(tmp_path / "tree", ignore_errors=True)
    app = process("none", tmp_path)
    app.run(app.random_frames(), prefix=[commands / "thneed", "record", "-o", app.model, "--"])
    support.run([commands / "thneed", "compile", app.model, "--target", "cpu", "-o", app.model])
    frame = support.random_bytes(BLOCK, 5)
    expected = app.run([frame]).output
    printed = support.run(
        [commands / "python", "-c", CLIENT, app.model, app.save([frame])], cwd=tmp_path
    ).stdout
    assert bytes.fromhex(printed) == expected

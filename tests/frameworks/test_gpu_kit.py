"""The GPU kit runs from any folder with nothing of this checkout's or of this machine's Python."""

import re

import pytest
import support


@pytest.mark.thorough
def test_kit_is_small_and_runs_on_its_own(tmp_path):
    support.run([support.ROOT / "packaging/kit/pack.sh", support.BUILD], cwd=support.ROOT)
    archive = support.BUILD / "thneed-gpu-kit.tar.xz"
    assert archive.stat().st_size < 50e6
    folder = tmp_path / "a folder"
    folder.mkdir()
    support.run(["tar", "-xf", archive], cwd=folder)
    bare = ["env", "-i", "PATH=/usr/bin:/bin", f"HOME={tmp_path}"]
    shown = support.run([*bare, "thneed-gpu-kit/run.sh", "--frames", 2], cwd=folder).stdout
    assert "All is well" in shown
    figures = (folder / "thneed-bench.txt").read_text()
    assert re.findall(r"tinygrad, (\S+)", figures) == ["mobilenet-v2", "vit-tiny"]
    assert len(re.findall(r"^a frame \(ms\) +[\d.]+ +[\d.]+ +[\d.]+x$", figures, re.M)) == 2

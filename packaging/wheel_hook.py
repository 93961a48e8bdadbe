"""Puts what make install installs into the wheel, so that pip lays it out under the environment's prefix."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# A wheel holds no links.
SHIPPED = ("bin/*", "lib/libcapture.so", "lib/libthneed.a", "include/*", "share/**/*")


class MakeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit(
                "thneed cannot be installed as editable: run make, and set PYTHONPATH=build/python"
            )
        build = os.environ.get("THNEED_BUILD", "build")
        stage = Path(self.root, build, "wheel")
        shutil.rmtree(stage, ignore_errors=True)
        make = [
            "make",
            "--silent",
            f"-j{os.cpu_count()}",
            "install",
            f"BUILD={build}",
            "PREFIX=",
            f"DESTDIR={stage}",
        ]
        if not shutil.which("make") or subprocess.run(make, cwd=self.root, check=False).returncode:
            raise SystemExit(
                "thneed does not build. In a clone, make deps installs Debian's packages for that"
            )
        library = stage / "lib/libthneed.so"
        subprocess.run(["strip", "--strip-debug", *stage.glob("bin/*"), *stage.glob("lib/lib*")], check=True)
        files = (path for pattern in SHIPPED for path in stage.glob(pattern) if path.is_file())
        build_data["shared_data"] = {str(path): str(path.relative_to(stage)) for path in files}
        build_data["force_include"][str(library.resolve())] = "thneed/libthneed.so"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

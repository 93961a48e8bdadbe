"""The Python package of the build folder."""

import importlib
import sys

import pytest
import support

FOLDER = support.BUILD / "python"
if support.SANITIZER:
    pytest.skip("the interpreter has not been started with the sanitizer", allow_module_level=True)
sys.path.insert(0, str(FOLDER))
thneed = importlib.import_module("thneed")

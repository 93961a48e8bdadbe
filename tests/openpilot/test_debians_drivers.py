"""openpilot's files on PoCL 3 and Oclgrind."""

import pytest
from drivers import moves
from openpilot.on_any_driver import *  # noqa: F403


@pytest.fixture(params=["pocl3", "oclgrind"])
def driver(request):
    return moves.only(moves.POCL if request.param == "pocl3" else moves.OCLGRIND)

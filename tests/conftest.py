import os

import pytest

pytest.register_assert_rewrite("support", "apps.runner")

# Capture settings left in a developer's shell would change what the tests see.
for variable in ("OUTPUT", "FRAMES", "JOURNAL_LIMIT", "KEEP_JOURNAL", "LAYER", "DRIVER"):
    os.environ.pop(f"THNEED_{variable}", None)

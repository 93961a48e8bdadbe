"""The build that make test-musl tests is on musl, and needs nothing that musl lacks."""

import pytest
import support


def symbols(path, kind):
    return {line.split()[-1] for line in support.run(["nm", "--dynamic", kind, path]).stdout.splitlines()}


@pytest.mark.parametrize("name", ["libcapture.so", "libthneed.so", "replay", "thneed"])
def test_engine_takes_none_of_glibcs_names(name):
    borrowed = symbols(support.BUILD / "lib/libglibc_names.so", "--defined-only") - {
        "pthread_mutex_lock",
        "pthread_mutexattr_settype",
    }
    needed = symbols(support.BUILD / name, "--undefined-only")
    assert "malloc" in needed, "glibc's would have a version"
    assert not needed & borrowed

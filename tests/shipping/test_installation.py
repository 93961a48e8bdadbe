"""make install and make deb, from a copy of the tree that is gone before their results are used."""

import os
import re
import shlex
import shutil
from pathlib import Path

import h5py
import pytest
import support
from apps.runner import BLOCK, process
from toolbox.calibration import copier, normal, save

CLIENT = Path(__file__).with_name("client.c")
VERSION = support.run([support.THNEED, "--version"]).stdout.split()[1]
FILES = {
    "bin/replay",
    "bin/thneed",
    "bin/thneed-compiler",
    "share/man/man1/thneed-compiler.1",
    "include/thneed.h",
    "include/thneed_marks.h",
    "share/bash-completion/completions/replay",
    "share/bash-completion/completions/thneed",
    "share/fish/vendor_completions.d/replay.fish",
    "share/fish/vendor_completions.d/thneed.fish",
    "share/zsh/vendor-completions/_thneed",
    "lib/libcapture.so",
    "lib/libthneed.a",
    "lib/libthneed.so",
    "lib/libthneed.so.0",
    f"lib/libthneed.so.{VERSION}",
    "lib/pkgconfig/thneed.pc",
    "lib/thneed-dropin/libOpenCL.so",
    "lib/thneed-dropin/libOpenCL.so.1",
    "share/man/man1/replay.1",
    "share/man/man1/thneed.1",
    "share/man/man3/libthneed.3",
}


def make(tree, *words):
    # An outer make's variables would reach this one, and ldconfig would change the system.
    support.run(["make", "-C", tree, f"-j{os.cpu_count()}", "LDCONFIG=true", *words], {"MAKEFLAGS": None})


def make_here(*words):
    make(support.ROOT, f"BUILD={os.path.relpath(support.BUILD, support.ROOT)}", *words)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipped")
    tree = folder / "tree"
    shutil.copytree(support.ROOT, tree, ignore=shutil.ignore_patterns(".*", "build", "*.thneed", "*.journal"))
    make(tree, "install", f"PREFIX={folder / 'a prefix'}")
    make(tree, "deb")
    [package] = tree.glob(f"build/thneed_{VERSION}_*.deb")
    package.rename(folder / "thneed.deb")
    shutil.rmtree(tree)
    support.run(["dpkg-deb", "--extract", folder / "thneed.deb", folder / "unpacked"])
    return folder


@pytest.fixture(params=["a prefix", "unpacked/usr"], ids=["installed", "deb"])
def prefix(request, shipped):
    return shipped / request.param


def assert_runs_like(app, *command, env=None):
    frames, output = app.unseen_frames(), app.directory / "shipped.bin"
    support.run([command[0], app.model, app.save(frames), *command[1:], output], env)
    support.assert_same_bytes(output.read_bytes(), app.run(frames).output, BLOCK)


def build_client(compiler, arguments, directory):
    support.run([*compiler, "-Wall", "-Werror", CLIENT, "-x", "none", *arguments, "-o", directory / "client"])
    return directory / "client"


def pkg_config(prefix, *options):
    moved = [f"--define-variable=prefix={prefix}"] if prefix.name == "usr" else []
    search = {"PKG_CONFIG_LIBDIR": prefix / "lib/pkgconfig"}
    return shlex.split(support.run(["pkg-config", *moved, *options, "thneed"], search).stdout)


def test_capture_by_bare_preload_and_replay(prefix, tmp_path):
    app = process("none", tmp_path)
    app.capture(env={"LD_PRELOAD": "libcapture.so", "LD_LIBRARY_PATH": prefix / "lib"})
    assert_runs_like(app, prefix / "bin/replay", "-o")


def test_capture_by_record_and_replay(prefix, tmp_path):
    app = process("none", tmp_path)
    app.run(app.random_frames(), prefix=[prefix / "bin/thneed", "record", "-o", app.model, "--"])
    assert_runs_like(app, prefix / "bin/replay", "-o")


def test_capture_by_drop_in_and_replay(prefix, tmp_path):
    loader = support.run(["cc", "-print-file-name=libOpenCL.so.1"]).stdout.strip()
    drop_in = {"LD_LIBRARY_PATH": prefix / "lib/thneed-dropin", "THNEED_DRIVER": loader, "THNEED_LAYER": 0}
    app = process("none", tmp_path, program="process_dlopen")
    app.capture(env={"LD_PRELOAD": None, **drop_in})
    assert_runs_like(app, prefix / "bin/replay", "-o")


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++"]], ids=["c", "c++"])
def test_program_builds_through_pkg_config(compiler, prefix, captured, tmp_path):
    client = build_client(compiler, pkg_config(prefix, "--cflags", "--libs"), tmp_path)
    library_path = {"LD_LIBRARY_PATH": prefix / "lib"}
    assert f"libthneed.so.0 => {prefix}/lib/" in support.run(["ldd", client], library_path).stdout
    assert_runs_like(captured("accumulator"), client, env=library_path)


def test_program_links_statically_beside_its_own_names(prefix, captured, tmp_path):
    clashing = tmp_path / "clashing.c"
    clashing.write_text("int table_get, arena_free, device_pick;\n")
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    client = build_client(["cc"], [clashing, "-l:libthneed.a", "-Wl,--as-needed", *flags], tmp_path)
    assert "libthneed" not in support.run(["ldd", client]).stdout
    assert_runs_like(captured("accumulator"), client)


def test_pkg_config_has_the_version(prefix):
    assert pkg_config(prefix, "--modversion") == [VERSION]


def test_staged_installation_and_its_removal(tmp_path):
    stage, prefix = tmp_path / "a stage", tmp_path / "prefix"
    staged = stage / prefix.relative_to("/")
    make_here("install", f"DESTDIR={stage}", f"PREFIX={prefix}")
    assert not prefix.exists()
    assert files_under(staged) == FILES
    assert all((staged / name).resolve(strict=True).is_relative_to(staged) for name in FILES)
    assert (staged / "lib/pkgconfig/thneed.pc").read_text().startswith(f"prefix={prefix}\n")

    (staged / "bin/neighbour").touch()
    make_here("uninstall", f"DESTDIR={stage}", f"PREFIX={prefix}")
    assert files_under(staged) == {"bin/neighbour"}
    assert not (staged / "lib/thneed-dropin").exists()


@pytest.mark.parametrize("staged", [False, True])
def test_only_roots_real_installation_runs_ldconfig(staged, tmp_path):
    mark, destination = tmp_path / "ran", tmp_path / "stage" if staged else ""
    make_here("install", f"DESTDIR={destination}", f"PREFIX={tmp_path}", f"LDCONFIG=touch {mark}")
    assert mark.exists() == (os.getuid() == 0 and not staged)


def test_package_depends_on_the_libraries_that_it_uses(shipped):
    depends = support.run(["dpkg-deb", "--field", shipped / "thneed.deb", "Depends"]).stdout
    assert {entry.split()[0] for entry in depends.split(",")} == {"libc6", "libcjson1"}


def test_package_recommends_hdf5(shipped):
    assert "libhdf5" in support.run(["dpkg-deb", "--field", shipped / "thneed.deb", "Recommends"]).stdout


def test_toolbox_reads_hdf5(prefix, tmp_path):
    with h5py.File(tmp_path / "set.h5", "w") as file:
        file["x"] = normal(3, 4)
    model = save(copier("float32", "float", 4), tmp_path)
    assert (
        "over 3 records" in support.run([prefix / "bin/thneed", "minmax", model, tmp_path / "set.h5"]).stdout
    )


def test_package_puts_the_shim_where_a_bare_preload_looks(shipped):
    linker = re.search(r"^\s(/\S+)", support.run(["ldd", support.THNEED]).stdout, re.MULTILINE)[1]
    folders = re.findall(r"(/\S+) \(system search path\)", support.run([linker, "--help"]).stdout)
    assert any((shipped / f"unpacked{folder}/libcapture.so").is_file() for folder in folders)


def test_hardened_runtime_is_still_at_most_150_kb(shipped):
    assert (shipped / "unpacked/usr/lib/libthneed.so").stat().st_size <= 150_000


def test_package_passes_lintian(shipped):
    result = support.run(["lintian", "--fail-on=error,warning", shipped / "thneed.deb"], check=False)
    assert result.returncode == 0, result.stdout + result.stderr

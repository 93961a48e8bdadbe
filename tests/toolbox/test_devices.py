import pytest
from drivers.moves import OCLGRIND, POCL, only
from openpilot.files import OpenpilotFile
from toolbox.chains import as_json, thneed
from toolbox.looking import assert_fails, assert_help_names, chain, compiled, drivers, rows, two_drivers


@pytest.fixture
def model(tmp_path):
    return chain("light").save(tmp_path / "model.thneed", recorded=0)


def by_platform(*words, env):
    """PoCL's entry, then Oclgrind's."""
    devices = as_json("devices", *words, env=env)["devices"]
    return sorted(devices, key=lambda device: device["platform"] == "Oclgrind")


def test_numbers_and_names_are_those_that_device_picks(model, tmp_path):
    env = two_drivers(tmp_path)
    devices = as_json("devices", env=env)["devices"]
    assert [device["number"] for device in devices] == [0, 1]
    assert [device["default"] for device in devices] == [True, False]
    table = rows(thneed("devices", env=env).stdout)
    for device in devices:
        assert table[1 + device["number"]][:3] == [str(device["number"]), device["name"], device["platform"]]
        for choice in (device["number"], device["name"], device["platform"]):
            picked = as_json("bench", model, "-n", 1, "--device", choice, env=env)["device"]
            assert picked == {key: device[key] for key in ("name", "platform", "driver")}


def test_features_are_each_devices_own(tmp_path):
    env = two_drivers(tmp_path) | {"POCL_MAX_PTHREAD_COUNT": 3, "OCLGRIND_LOCAL_MEM_SIZE": 12345}
    pocl, oclgrind = by_platform(env=env)
    assert (pocl["type"], pocl["compute_units"], oclgrind["local_memory"]) == ("CPU", 3, 12345)
    assert (pocl["opencl_version"], oclgrind["opencl_version"]) == ("3.0", "1.2")
    assert (pocl["command_buffers"], oclgrind["command_buffers"]) == (True, False)
    assert all(pocl[key] for key in ("images", "double", "shares_host_memory", "out_of_order_queues"))
    assert not pocl["images_over_buffers"]
    assert pocl["global_memory"] >= pocl["largest_allocation"] > pocl["local_memory"]
    assert "cl_khr_fp64" in pocl["extensions"]
    assert {"RGBA/HALF_FLOAT", "R/FLOAT", "BGRA/UNORM_INT8"} <= set(pocl["image_formats"])
    table = {row[0]: row[1:] for row in rows(thneed("devices", env=env).stdout)}
    assert table["compute units"][pocl["number"]] == "3"
    assert table["local memory"][oclgrind["number"]] == "12345 bytes"
    assert table["command buffers"][oclgrind["number"]] == "no"


def test_extensions_and_formats_are_shown_on_request():
    brief, verbose = (thneed("devices", *flags, env=only(POCL)).stdout for flags in ([], ["--verbose"]))
    for word in ("cl_khr_fp64", "RGBA/FLOAT"):
        assert word in verbose.split() and word not in brief


@pytest.mark.parametrize("driver", [POCL, OCLGRIND])
def test_the_default_is_the_device_that_the_model_has_binaries_for(driver, model, tmp_path):
    env = two_drivers(tmp_path)
    compiled(model, env=only(driver))
    own, other = by_platform(model, env=env)[:: 1 if driver == POCL else -1]
    assert (own["default"], other["default"]) == (True, False)
    assert own["programs"] == {"binary": 1, "unnamed_binary": 0, "source": 0, "missing": 0}
    assert other["programs"] == {"binary": 0, "unnamed_binary": 0, "source": 1, "missing": 0}
    table = rows(thneed("devices", model, env=env).stdout)
    assert table[1 + own["number"]][3:] == ["yes", "has binaries"]
    assert table[1 + other["number"]][3:] == ["builds from source"]


def test_a_stripped_model_cannot_run_elsewhere(model):
    compiled(model, "--strip", env=only(POCL))
    assert "cannot run" in thneed("devices", model, env=only(OCLGRIND)).stdout


def test_binaries_that_name_no_driver_are_not_claimed_for_this_one(tmp_path):
    file = OpenpilotFile.empty()
    file.launch("scale", 4, file.output(16), file.input(16))
    file.binary("scale", b"for another GPU")
    text = thneed("devices", file.write(tmp_path / "model.thneed")).stdout
    assert "binaries for an unnamed driver" in text


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_without_a_device_it_fails(flags, tmp_path):
    assert_fails(1, "there is no OpenCL device", "devices", *flags, env=drivers(tmp_path))


def test_usage(tmp_path):
    assert_help_names("devices", "--verbose")
    assert_fails(2, "at most one MODEL", "devices", "a", "b")
    assert_fails(1, "absent.thneed", "devices", tmp_path / "absent.thneed")

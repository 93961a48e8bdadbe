"""thneed edit --like takes names, types and shapes from an ONNX file."""

import numpy as np
import onnx
import pytest
import support
from onnx import TensorProto, helper
from optimize.models import Model

FLOAT, INT = TensorProto.FLOAT, TensorProto.INT32


def save_net(folder, inputs, outputs):
    """Its weights are listed as an input too, as old exporters do."""
    values = [[helper.make_tensor_value_info(*value) for value in side] for side in (inputs, outputs)]
    values[0].append(helper.make_tensor_value_info("weights", FLOAT, [24]))
    weights = [helper.make_tensor("weights", FLOAT, [24], np.zeros(24))]
    onnx.save(helper.make_model(helper.make_graph([], "net", *values, weights)), folder / "net.onnx")


def save_model(folder, *inputs):
    model = Model()
    views = [model.input(dtype, count) for dtype, count in inputs]
    model.output(views[0], count=6)
    model.save(folder / "model.thneed", recorded=0)


def edit(folder, *options):
    command = [support.THNEED, "edit", "model.thneed", "--like", "net.onnx", "-o", "named.thneed", *options]
    return support.run(command, check=False, cwd=folder)


def ports(folder):
    header = support.read_header(folder / "named.thneed")
    return [(port["name"], port["type"], port.get("shape")) for port in header["inputs"] + header["outputs"]]


def test_ports_are_paired_by_size_and_type_in_any_order(tmp_path):
    save_model(tmp_path, (np.float32, 24), (np.int32, 1), (np.float32, 1))
    inputs = [("gain", FLOAT, [1]), ("step", INT, [1]), ("image", FLOAT, ["batch", 2, 3, 4])]
    save_net(tmp_path, inputs, [("scores", FLOAT, [1, 6])])
    assert edit(tmp_path).returncode == 0
    assert ports(tmp_path) == [
        ("image", "float32", [1, 2, 3, 4]),
        ("step", "int32", [1]),
        ("gain", "float32", [1]),
        ("scores", "float32", [1, 6]),
    ]


def test_numbered_names_keep_working(tmp_path):
    save_model(tmp_path, (np.float32, 24))
    save_net(tmp_path, [("image", FLOAT, [4, 6])], [("scores", FLOAT, [6])])
    edit(tmp_path)
    np.save(tmp_path / "in.npy", np.arange(24.0))
    support.run([support.REPLAY, "named.thneed", "input0=in.npy", "-o", "output0=out.npy"], cwd=tmp_path)
    assert np.load(tmp_path / "out.npy").tolist() == [[0, 1, 2, 3, 4, 5]]


def test_ports_that_look_alike_are_not_guessed(tmp_path):
    save_model(tmp_path, (np.float32, 24), (np.int32, 1), (np.int32, 1))
    inputs = [("image", FLOAT, [24]), ("token", INT, [1]), ("position", INT, [1])]
    save_net(tmp_path, inputs, [("scores", FLOAT, [6])])
    refusal = edit(tmp_path)
    assert refusal.returncode == 1
    assert "--name input1=token" in refusal.stderr
    assert edit(tmp_path, "--name", "input2=token").returncode == 0
    assert [name for name, *_ in ports(tmp_path)] == ["image", "position", "token", "scores"]


def test_another_net_is_refused(tmp_path):
    save_model(tmp_path, (np.float32, 24))
    save_net(tmp_path, [("image", FLOAT, [5, 5])], [("scores", FLOAT, [7])])
    assert "expected the net that the app ran" in edit(tmp_path).stderr


@pytest.mark.parametrize("seed", range(3))
def test_damaged_file_gives_a_message_or_a_model(seed, tmp_path):
    save_model(tmp_path, (np.float32, 24))
    save_net(tmp_path, [("image", FLOAT, [4, 6])], [("scores", FLOAT, [6])])
    whole, random = (tmp_path / "net.onnx").read_bytes(), np.random.default_rng(seed)
    for _ in range(40):
        damaged = bytearray(whole[: random.integers(1, 2 * len(whole))])
        damaged[random.integers(len(damaged))] = random.integers(256)
        (tmp_path / "net.onnx").write_bytes(damaged)
        result = edit(tmp_path)
        assert result.returncode == 0 or (result.returncode == 1 and "thneed" in result.stderr)

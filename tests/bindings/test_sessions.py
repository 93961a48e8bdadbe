"""thneed.Session, against NumPy and against the captured apps."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest
import support
from apps.runner import BLOCK
from bindings.package import thneed
from machine_code.native import compile_for_cpu
from optimize.models import Model

SOURCE = """
kernel void scale(global float *y, global const float *x, int by) {
    y[get_global_id(0)] = x[get_global_id(0)] * by;
}
kernel void accumulate(global float *sum, global const float *y)
{ sum[get_global_id(0)] += y[get_global_id(0)]; }
"""
PICTURE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    model = Model(SOURCE)
    x = model.upload(model.scratch(np.float32, 24), name="picture", alias="input0", shape=[2, 3, 4])
    y, total = model.scratch(np.float32, 24), model.state(np.zeros(24, np.float32))
    model.launch("scale", 24, y, x, model.scalar_input(np.int32))
    model.launch("accumulate", 24, total, y)
    model.output(y, name="scaled", alias="output0", shape=[2, 3, 4])
    model.output(total, name="total")
    model.output(x, name="echo", optional=True)
    return model.save(tmp_path_factory.mktemp("bindings") / "model.thneed")


@pytest.fixture
def session(path):
    with thneed.Session(path) as opened:
        yield opened


def run(session, picture=PICTURE, by=2, *arguments, **options):
    return session.run({"picture": picture, "input1": by}, *arguments, **options)


def test_ports_describe_themselves(session):
    assert [(port.name, port.dtype, port.shape) for port in session.get_inputs()] == [
        ("picture", np.float32, (2, 3, 4)),
        ("input1", np.int32, (1,)),
    ]
    assert [port.name for port in session.outputs if not port.optional] == ["scaled", "total"]


@pytest.mark.parametrize("kind", ["path", "bytes", "machine code"])
def test_frames_give_arrays_of_their_own(kind, path):
    model = {
        "path": lambda: str(path),
        "bytes": path.read_bytes,
        "machine code": lambda: compile_for_cpu(path)[0],
    }
    session = thneed.Session(model[kind]())
    first, second = run(session), run(session, by=3)
    assert list(first) == ["scaled", "total"]
    np.testing.assert_array_equal(first["scaled"], PICTURE * 2, strict=True)
    np.testing.assert_array_equal(second["total"], PICTURE.ravel() * 5, strict=True)


def test_numbered_names_keep_working(session):
    np.testing.assert_array_equal(session.run({"input0": PICTURE, "input1": 4})["output0"], PICTURE * 4)


@pytest.mark.parametrize(
    "value",
    [PICTURE.ravel(), PICTURE[None], np.asfortranarray(PICTURE), PICTURE.tobytes(), PICTURE.tolist()],
    ids=["flat", "batch", "fortran", "bytes", "list"],
)
def test_same_values_in_another_form(value, session):
    np.testing.assert_array_equal(run(session, value)["scaled"], PICTURE * 2)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"picture": PICTURE.astype(np.float64), "input1": 1}, "float64, expected float32"),
        ({"picture": PICTURE.astype(">f4"), "input1": 1}, "expected float32"),
        ({"picture": PICTURE.transpose(2, 0, 1), "input1": 1}, r"\(4, 2, 3\), expected \(2, 3, 4\)"),
        ({"picture": b"short", "input1": 1}, "5 bytes, expected 96"),
        ({"picture": PICTURE, "input1": 0.5}, "0.5, which int32 cannot hold"),
        ({"picture": PICTURE, "input1": 1 << 40}, "cannot hold"),
        ({"picture": None, "input1": 1}, "picture was given"),
        ({"image": PICTURE}, "expected one of: picture, input1"),
        ({"picture": PICTURE, "input0": PICTURE, "input1": 1}, "both of its names"),
        ({"picture": PICTURE}, "input1"),
        ([PICTURE, 1], "expected a dict"),
    ],
)
def test_wrong_inputs_are_refused_and_nothing_runs(inputs, message, session):
    run(session)
    with pytest.raises(thneed.UsageError, match=message):
        session.run(inputs)
    np.testing.assert_array_equal(run(session)["total"], PICTURE.ravel() * 4)


def test_outputs_by_choice_and_in_place(session):
    assert list(run(session, PICTURE, 2, ["echo"])) == ["echo"]
    place = np.zeros_like(PICTURE)
    assert run(session, PICTURE, 3, {"scaled": place})["scaled"] is place
    run(session, by=5)
    np.testing.assert_array_equal(place, PICTURE * 3)
    with pytest.raises(thneed.UsageError, match="writable array in C order"):
        run(session, PICTURE, 3, {"scaled": place.T})


def test_errors_have_the_librarys_message(path, tmp_path):
    with pytest.raises(OSError, match="absent.thneed"):
        thneed.Session(tmp_path / "absent.thneed")
    with pytest.raises(thneed.FormatError):
        thneed.Session(path.read_bytes()[:-1])
    with pytest.raises(thneed.Error, match="no such device"):
        thneed.Session(path, device="no such device")


def test_state_is_saved_restored_and_reset(session, path):
    run(session)
    other = thneed.Session(path)
    other.restore_state(session.save_state())
    other.release_memory()
    np.testing.assert_array_equal(run(other)["total"], PICTURE.ravel() * 4)
    session.reset()
    np.testing.assert_array_equal(run(session)["total"], PICTURE.ravel() * 2)
    session.close()
    with pytest.raises(thneed.UsageError, match="closed"):
        run(session)


def test_observer_reads_tensors(session):
    seen = []
    run(session, observer=lambda launch: seen.append((launch, launch.read(0, np.float32))))
    assert [launch.kernel for launch, _ in seen] == ["scale", "accumulate"]
    np.testing.assert_array_equal(seen[0][1], PICTURE.ravel() * 2)
    with pytest.raises(thneed.UsageError, match="only while"):
        seen[0][0].read(0, np.float32)
    with pytest.raises(thneed.UsageError, match="its own observer"):
        run(session, observer=lambda _: session.close())
    np.testing.assert_array_equal(run(session)["total"], PICTURE.ravel() * 6)


def test_pyopencl_memory_as_ports(path):
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    session = thneed.Session(path, queue=queue)
    scaled = cl.array.empty(session.queue, PICTURE.shape, np.float32)
    run(session, cl.array.to_device(queue, PICTURE), 3, {"scaled": scaled})
    np.testing.assert_array_equal(scaled.get(), PICTURE * 3)
    np.testing.assert_array_equal(run(session, scaled.data)["scaled"], PICTURE * 6)
    with pytest.raises(thneed.UsageError, match="a part of a buffer"):
        run(session, cl.array.zeros(queue, 48, np.float32)[24:])


def test_threads_share_a_session(session):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda by: run(session, by=by)["scaled"], range(200)))
    np.testing.assert_array_equal(results, [PICTURE * by for by in range(200)])


def test_other_threads_run_during_a_frame(path):
    """The frame waits for an event that only another thread can set."""
    session = thneed.Session(path)
    gate = cl.UserEvent(session.queue.context)
    cl.enqueue_barrier(session.queue, wait_for=[gate])
    threading.Timer(0.2, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    np.testing.assert_array_equal(run(session)["scaled"], PICTURE * 2)


def test_host_step_is_a_function(tmp_path):
    model = Model(SOURCE)
    x, y = model.input(np.float32, 24), model.scratch(np.float32, 24)
    model.launch("scale", 24, y, x, 2)
    model.output(y)
    model.stage = 1
    model.launch("scale", 24, y, model.upload(x), 3)
    model.output(y)
    session = thneed.Session(model.save(tmp_path / "model.thneed"))
    with pytest.raises(thneed.UsageError, match="expected a host_step"):
        session.run({"input0": PICTURE})
    session.host_step = lambda stage, known: 1 / 0
    with pytest.raises(ZeroDivisionError):
        session.run({"input0": PICTURE})
    session.reset()
    session.host_step = lambda stage, known: {"input1": known["output0"] + stage}
    result = session.run({"input0": PICTURE}, ["output1"])
    np.testing.assert_array_equal(result["output1"], (PICTURE.ravel() * 2 + 1) * 3)


@pytest.mark.parametrize(
    "name", ["second_net_on_the_same_buffer", "few_detections", "ping_pong", "frame_counter"]
)
def test_captured_app_is_replayed(name, captured):
    app = captured(name)
    session, frames = thneed.Session(app.model), app.unseen_frames()
    results = (value for frame in frames for value in session.run({"input0": frame}).values())
    support.assert_same_bytes(b"".join(map(np.ndarray.tobytes, results)), app.run(frames).output)


def test_entry_points_by_choice(captured):
    session = thneed.Session(captured("second_net_on_the_same_buffer").model)
    assert session.entries == ("entry0", "entry1")
    assert list(session.run({"input0": bytes(BLOCK)}, entry=session.entries)) == ["output0", "output1"]
    assert list(session.run({"input0": bytes(BLOCK)}, entry="entry0")) == ["output0"]


def test_models_warnings_are_pythons(captured):
    with pytest.warns(thneed.ModelWarning):
        thneed.Session(captured("statistics_read_at_exit").model)

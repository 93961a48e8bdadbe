"""Hand-built models that have what the format lacks, through the independent loader and back to native."""

import numpy as np
import pytest
import support
from drivers.moves import OCLGRIND, only
from openpilot.commands import FORMS, assert_exports, convert, no_device, refusal, try_convert
from openpilot.files import OpenpilotFile
from optimize.models import NULL, Model, local_memory, optimize, random_frames, random_values, sampler

MIX = """kernel void mix_in(global uint *y, global const uint *x) {
    y[get_global_id(0)] = y[get_global_id(0)] * 31 + x[get_global_id(0)];
}"""


def words(count, seed=1):
    return random_values(np.uint32, count, seed)


def mixing(model, size=64, **keys):
    """Adds a state that takes in an input."""
    x, y = model.input(np.uint32, size), model.state(words(size))
    model.launch("mix_in", size, y, x, **keys)
    return y


def with_kernel(source, *arguments, options="", **keys):
    """The kernel is called step_one, and takes 64 words to write and 64 to read first."""
    model = Model(source, options)
    x, y = model.input(np.uint32, 64), model.scratch(np.uint32, 64)
    model.launch("step_one", 64, y, x, *arguments, **keys)
    model.output(y)
    return model


def kernel(body, parameters=""):
    return f"""kernel void step_one(global uint *y, global const uint *x{parameters}) {{
        size_t i = get_global_id(0);
        {body}
    }}"""


def same_names_and_options():
    source = """kernel void apply(global uint *y) {
        y[get_global_id(0)] = STEP(y[get_global_id(0)]) * FLAG + __LINE__;
    }"""
    model = Model()
    y = model.input(np.uint32, 64)
    first = model.program(source, "-D FLAG -DSTEP(v)=(v*3+1)")
    model.launch("apply", 64, y, local=8)
    model.program(source, '-DFLAG=5 -D "STEP(v)=(v ^ 77)" -w')
    model.launch("apply", 64, y, local=8)
    model.launch("apply", 64, y, local=8, program=first)
    model.output(y)
    return model


def same_names_beside_a_name_like_the_new_one():
    model = Model()
    y = model.input(np.uint32, 64)
    for factor in (3, 5):
        model.program(
            f"""uint apply_1(uint v) {{ return v * {factor}; }}
            kernel void apply(global uint *y) {{ y[get_global_id(0)] = apply_1(y[get_global_id(0)]) + 1; }}"""
        )
        model.launch("apply", 64, y, local=8)
    model.output(y)
    return model


def copies_and_fills():
    model = Model(MIX)
    y, octets = mixing(model), model.state(random_values(np.uint8, 99, seed=2))
    model.copy(y, y, 8, target_start=40, source_start=3)
    model.fill(y, 0xDEADBEEF, 5, 7)
    model.fill(y, [1, 2, 3, 4], 16, 8)
    model.upload(octets, 3, 21)
    model.copy(octets, octets, 11, target_start=50, source_start=5)
    model.fill(octets, 7, 71, 5)
    model.output(y)
    model.output(octets)
    return model


def rect_transfers():
    model = Model(MIX)
    y = mixing(model)
    box = {"view": y.index, "origin": [6], "extent": [10, 3, 2], "row_pitch": 20, "slice_pitch": 100}
    z = model.state(words(64, seed=2))
    other = box | {"view": z.index, "origin": [180], "row_pitch": 12, "slice_pitch": 36}
    model.command("write", target=box | {"origin": [1]}, input=model.port("inputs", np.uint8, 60))
    model.command("copy", source=box, target=other)
    model.command("read", source=box | {"origin": [99]}, output=model.port("outputs", np.uint8, 60))
    model.output(z)
    return model


def image_transfers():
    model = Model()
    for dtype in (np.float16, np.float32):
        first, second = (model.state(random_values(dtype, 4 * 35, seed), image=(7, 5)) for seed in (1, 2))
        patch = {"view": first.index, "origin": [2, 1], "extent": [3, 2]}
        model.command("write", target=patch, input=model.port("inputs", dtype, 24))
        model.command("copy", source=patch | {"origin": [3, 2]}, target=patch | {"view": second.index})
        color = np.float32([0.5, -2, 0.1, 1000.1]).tobytes().hex()
        model.command("fill", target=patch | {"origin": [0, 3]}, pattern=color)
        model.output(first)
        model.output(second)
    return model


def pooled_ports():
    model = Model(MIX)
    pool, y = model.scratch(np.uint32, 128), model.state(words(128))
    model.upload(pool, 0, 64)
    model.upload(pool, 64, 64)
    model.launch("mix_in", 128, y, pool)
    model.output(y, 0, 16)
    model.upload(pool, 0, 32)
    model.launch("mix_in", 128, y, pool)
    model.output(y, 100)
    return model


def rotation():
    model = Model(MIX)
    ring = [model.state(words(64, seed)) for seed in range(3)]
    model.rotate(*ring)
    model.upload(ring[0])
    model.launch("mix_in", 64, ring[2], ring[1])
    model.output(ring[2])
    return model


def optional_ports():
    model = Model(MIX)
    y, extra = mixing(model), model.scratch(np.uint32, 64)
    model.upload(extra, optional=True, initial=model.file.add_blob(words(64, seed=5).tobytes()))
    model.launch("mix_in", 64, extra, y)
    model.output(y, optional=True)
    model.output(extra)
    return model


def null_and_8_bytes_of_local_memory():
    body = "s[i % 2] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); y[i] = s[1 - i % 2] + !absent;"
    return with_kernel(kernel(body, ", global uint *absent, local uint *s"), NULL, local_memory(8), local=2)


def scalars_of_8_bytes():
    source = "typedef struct { int a; short b, c; } pair;\n" + kernel(
        "y[i] = (x[i] * wide >> 20) + two.y * both.a + both.c + tiny + four.w + (uint)(real * i);",
        ", ulong wide, uint2 two, pair both, char tiny, uint4 four, double real",
    )
    # The first equals an object's id.
    return with_kernel(source, np.uint64(1), words(2), words(2, 2), np.int8(-3), words(4), np.float64(2.5))


def zeros_of_8_bytes():
    source = kernel("y[i] = x[i] + number + !absent;", ", ulong number, global uint *absent")
    model = with_kernel(source, np.uint64(0), np.uint64(0))
    y = model.state(words(64))
    model.launch("step_one", 32, y, y, np.uint64(0), np.uint64(0), offset=8)
    model.output(y)
    return model


def scalar_input():
    model = Model(kernel("y[i] = x[i] * n + m;", ", uint n, short m"))
    x, y = model.input(np.uint32, 64), model.scratch(np.uint32, 64)
    model.launch("step_one", 64, y, x, model.scalar_input(np.uint32), model.scalar_input(np.int16))
    model.output(y)
    return model


def sub_buffers():
    model = Model(MIX)
    x, y = model.input(np.uint32, 128), model.state(words(128))
    model.launch("mix_in", 32, model.view(y, 32, 32), model.view(x, 64, 64))
    model.launch("mix_in", 32, model.view(y, 0, 32), model.view(x, 96, 32))
    model.output(model.view(y, 0, 64))
    return model


def global_offset():
    model = Model(kernel("y[i] += x[i] * get_global_offset(0) + get_group_id(0) + get_global_size(0);"))
    x, y = model.input(np.uint32, 64), model.state(words(64))
    model.launch("step_one", 32, y, x, offset=24, local=4)
    model.output(y)
    return model


def samplers():
    model = Model("""kernel void look(global float4 *y, read_only image2d_t x, sampler_t a, sampler_t b) {
        float2 at = (float2)(get_global_id(0) * 0.37f - 1, 0.3f);
        y[get_global_id(0)] = read_imagef(x, a, at) + 3 * read_imagef(x, b, at);
    }""")
    x, y = model.input(np.float32, 64, image=(4, 4)), model.scratch(np.float32, 64)
    model.launch("look", 16, y, x, sampler(addressing=0x1132), sampler(1, 0x1133, 0x1141))
    model.output(y)
    return model


def reference(model, directory):
    """Gives the saved model, a file of frames that it did not record, and its bytes for them."""
    path, inputs = model.save(directory / "model.thneed", recorded=0), directory / "input.bin"
    required = [not port.get("optional") for port in model.header["inputs"]]
    frames = random_frames(path, 7)
    inputs.write_bytes(
        b"".join(array.tobytes() for row in frames for array, kept in zip(row, required, strict=True) if kept)
    )
    return path, inputs, support.replay(path, inputs)


@pytest.mark.sampled(one_in=8)
@pytest.mark.parametrize(
    "build",
    [
        same_names_and_options,
        same_names_beside_a_name_like_the_new_one,
        copies_and_fills,
        rect_transfers,
        image_transfers,
        pooled_ports,
        rotation,
        optional_ports,
        null_and_8_bytes_of_local_memory,
        scalars_of_8_bytes,
        zeros_of_8_bytes,
        scalar_input,
        sub_buffers,
        global_offset,
        samplers,
    ],
)
def test_work_around_is_exact(build, tmp_path):
    original = reference(build(), tmp_path)
    assert_exports(*original)
    if build in (same_names_and_options, pooled_ports, sub_buffers):
        assert_exports(*original, "--binaries")


@pytest.mark.thorough
def test_optimized_model_is_exported(tmp_path):
    model = Model(MIX)
    y = model.input(np.uint32, 64)
    for seed in range(3):
        x, y = y, model.scratch(np.uint32, 64)
        model.copy(y, model.weights(words(64, seed)))
        model.launch("mix_in", 64, y, x)
    model.output(y)
    path, inputs, expected = reference(model, tmp_path)
    optimized = optimize(model.save(path))
    assert optimized.changes("memory")
    assert_exports(optimized.path, inputs, expected)


def test_round_trip_keeps_names_types_and_roles(tmp_path):
    model = Model(MIX)
    y = mixing(model)
    model.launch("mix_in", 64, y, model.weights(words(64, seed=2)))
    model.output(y, name="logits")
    path = model.save(tmp_path / "model.thneed", recorded=0)
    back = support.read_header(convert(convert(path, "openpilot"), "native"))
    for side in ("inputs", "outputs"):
        assert [(port["name"], port["type"]) for port in back[side]] == [
            (model.header[side][0]["name"], "uint32")
        ]
    assert [entry["ranges"][0]["role"] for entry in back["allocations"]] == ["scratch", "state", "weights"]


def linked():
    model = with_kernel("uint twist(uint v);\n" + kernel("y[i] = twist(x[i]);"), local=8)
    source = model.file.blob(0).decode()
    model.header["programs"].clear()
    model.program(source, linked_with=["uint twist(uint v) { return v * 7 + 1; }"])
    return model


def single_precision():
    return with_kernel(kernel("y[i] = x[i] * 0.1;"), options="-cl-single-precision-constant")


@pytest.mark.sampled(one_in=2)
@pytest.mark.parametrize(
    ("build", "feature"), [(linked, "linked"), (single_precision, "-cl-single-precision-constant")]
)
def test_what_only_binaries_can_hold(build, feature, tmp_path):
    path, inputs, expected = reference(build(), tmp_path)
    message = refusal(path, "openpilot")
    assert all(phrase in message for phrase in ("launch 0 (step_one)", feature, "--binaries")), message
    assert_exports(path, inputs, expected, "--binaries")


@pytest.mark.thorough
def test_relaxed_arithmetic_is_dropped_only_if_the_bytes_agree(tmp_path):
    harmless = with_kernel(kernel("y[i] = x[i] + 1;"), options="-cl-fast-relaxed-math")
    result = try_convert(harmless.save(tmp_path / "harmless.thneed"), "openpilot", tmp_path / "out.thneed")
    assert result.returncode == 0
    assert "warning: launch 0 (step_one) is built with -cl-fast-relaxed-math" in result.stderr

    cancelling = kernel("float v = x[i] & 255; y[i] = (v + 1e10f) - 1e10f;")
    harmful = with_kernel(cancelling, options="-cl-fast-relaxed-math").save(tmp_path / "harmful.thneed")
    assert "launch 0 (step_one) is built with -cl-fast-relaxed-math" in refusal(harmful, "openpilot")


def test_relaxed_arithmetic_of_a_link_is_a_loss_too(tmp_path):
    """On Oclgrind, since PoCL 3 takes no such option for a link."""
    model = with_kernel(kernel("y[i] = x[i] + 1;"))
    model.header["programs"][0] |= {"linked": True, "options": "-cl-fast-relaxed-math"}
    path = model.save(tmp_path / "model.thneed", recorded=0)
    result = try_convert(path, "openpilot", tmp_path / "out.thneed", env=only(OCLGRIND))
    assert result.returncode == 0, result.stderr
    assert "warning: launch 0 (step_one) is built with -cl-fast-relaxed-math" in result.stderr


def second_launch(source, *arguments, stage=0, phase=None, options="", **keys):
    model = Model(MIX)
    y = mixing(model)
    model.stage, model.phase = stage, phase
    model.program(source, options)
    model.launch("step_one", 64, y, y, *(argument(model) for argument in arguments), **keys)
    model.phase = None
    model.output(y)
    return model


@pytest.mark.parametrize(
    ("model", "feature"),
    [
        (second_launch(kernel(""), stage=1), "stages"),
        (second_launch(kernel(""), phase=1), "phases"),
        (second_launch(kernel(""), options="-cl-denorms-are-zero"), "-cl-denorms-are-zero"),
        (
            second_launch(
                kernel("", ", read_only image2d_t a"), lambda m: m.scratch(np.uint8, 16, image=(2, 2))
            ),
            "image format",
        ),
        (second_launch(kernel("y[i] = get_local_id(0);")), "local size"),
        (second_launch(kernel("y[i] = PLACE;"), options="-DPLACE=get_local_id(0)"), "local size"),
        (second_launch(kernel("y[i] = get_sub_group_size();"), options="-cl-std=CL2.0"), "local size"),
        (
            second_launch(
                kernel("local uint s[8]; s[i % 8] = x[i]; barrier(1); y[i] = s[0] + n;", ", ulong n"),
                lambda _: np.uint64(5),
                local=8,
            ),
            "8-byte scalar",
        ),
        (second_launch(kernel("", ", global uint *a"), lambda m: m.scratch(np.uint8, 1 << 31)), "GiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal_names_the_launch_and_the_feature(model, feature, tmp_path):
    path = model.save(tmp_path / "model.thneed", recorded=0)
    for options in FORMS.values():
        message = refusal(path, "openpilot", *options)
        assert "launch 1 (step_one)" in message
        assert feature in message.replace(str(path), "")


def test_fill_that_drivers_round_differently_is_refused(tmp_path):
    model = Model(MIX)
    mixing(model)
    image = model.scratch(np.float16, 16, image=(2, 2))
    model.command("fill", target=model.region(image), pattern=np.float32([0, 1, 1000.3, 2]).tobytes().hex())
    model.output(image)
    message = refusal(model.save(tmp_path / "model.thneed", recorded=0), "openpilot")
    assert "the transfer before launch 1: it fills an image of halves" in message


def test_option_that_undefines_a_macro(tmp_path):
    """PoCL has no -U."""
    model = with_kernel("#ifdef GONE\n#error\n#endif\n" + kernel("y[i] = x[i];"), options="-DGONE -U GONE")
    path, inputs = model.save(tmp_path / "model.thneed", recorded=0), tmp_path / "input.bin"
    inputs.write_bytes(words(64).tobytes())
    assert_exports(path, inputs, inputs.read_bytes(), env=only(OCLGRIND))


def test_adapter_without_clang_is_refused(tmp_path):
    path = global_offset().save(tmp_path / "model.thneed", recorded=0)
    message = refusal(path, "openpilot", env={"THNEED_CLANG": "missing-clang"})
    assert all(phrase in message for phrase in ("launch 0", "global offset", "missing-clang")), message


def test_export_without_a_device_says_that_it_is_unchecked(tmp_path):
    path, output = rotation().save(tmp_path / "model.thneed", recorded=0), tmp_path / "out.thneed"
    assert "not checked" in try_convert(path, "openpilot", output, env=no_device(tmp_path)).stderr
    assert OpenpilotFile.read(output) == OpenpilotFile.read(convert(path, "openpilot"))


def test_inputs_are_listed_from_the_last_and_come_back_in_order(tmp_path):
    model = Model()
    for size in (4, 8, 12):
        model.output(model.input(np.uint8, size))
    frame = support.write_frames(tmp_path / "input.bin", 24, 1, seed=1)
    exported = assert_exports(model.file.write(tmp_path / "model.thneed"), frame, frame.read_bytes())
    for path in (exported, convert(convert(exported, "native"), "openpilot")):
        assert [port["size"] for port in OpenpilotFile.read(path).header["inputs"]] == [12, 8, 4]

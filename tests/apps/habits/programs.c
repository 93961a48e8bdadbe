/* The ways to come by a kernel. Each program here has one, `apply`, that works in place. */
#include "habit.h"

#include <limits.h>

#define APPLY(expression)                                                                                    \
    "kernel void apply(global uint *data) { uint x = data[get_global_id(0)]; "                               \
    "data[get_global_id(0)] = " expression "; }\n"

#define SCALE APPLY("x * FACTOR + 1")

/* Releases the program, which the kernel keeps alive. */
static cl_kernel only_kernel(cl_program program)
{
    cl_kernel found;
    CHECK(clCreateKernelsInProgram(program, 1, &found, NULL));
    CHECK(clReleaseProgram(program));
    return found;
}

static void run_kernels(const cl_kernel *kernels, size_t count)
{
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        feed(data);
        for (size_t i = 0; i < count; i++)
            launch(BIND(kernels[i], data));
        collect(data);
    }
    for (size_t i = 0; i < count; i++)
        CHECK(clReleaseKernel(kernels[i]));
}

static void run_program(cl_program program)
{
    run_kernels((cl_kernel[]){only_kernel(program)}, 1);
}

static cl_program scale_by_three(void)
{
    return build(program_from(SCALE), "-DFACTOR=3");
}

/* A length cuts one string short, a zero length means the whole string, and a token spans two strings. */
static void source_in_several_strings(void)
{
    const char *strings[] = {"#define FAC and this part is not source", "TOR 3\n", SCALE};
    run_program(build(CREATE(clCreateProgramWithSource, context, 3, strings, SIZES(11, 0, 0)), NULL));
}

/* The first directory that has a header wins, and a quoted include looks beside the including file. */
static void included_headers(void)
{
    write_header("first", "factor.h", "#include <nested/outer.h>\n#define FACTOR (OUTER + 2)\n");
    write_header("second", "factor.h", "#define FACTOR 1\n");
    write_header("second/nested", "outer.h",
                 "#pragma once\n#  include \"inner.h\"\n#define OUTER (2 * INNER)\n");
    write_header("second/nested", "inner.h", "#define INNER 11\n");
    run_program(build(program_from("#include \"factor.h\"\n" SCALE), "-I first -Isecond"));
}

static void missing_header_never_reached(void)
{
    const char *source = "#ifdef ON_THE_HOST\n#include \"absent.h\"\n#endif\n// #include <gone.h>\n" SCALE;
    run_program(build(program_from(source), "-I . -DFACTOR=3"));
}

/* Without its folder the source would still build, and differ on rare data alone. */
static void header_looked_for(void)
{
    write_header("tuning", "special.h", "");
    const char *source =
        "#if __has_include(<special.h>)\n#define SPECIAL 5\n#else\n#define SPECIAL 7\n#endif\n" APPLY(
            "x == 0xffffffff ? SPECIAL : x * 3");
    char option[PATH_MAX + 16] = "-I ";
    if (!realpath("tuning", option + strlen(option)))
        fail("cannot find the folder");
    run_program(build(program_from(source), option));
}

static cl_program compile(const char *source, const char *options, cl_program header)
{
    const char *name = "embedded.h";
    cl_program program = program_from(source);
    CHECK(clCompileProgram(program, 0, NULL, options, header ? 1 : 0, header ? &header : NULL,
                           header ? &name : NULL, NULL, NULL));
    return program;
}

static cl_program link_programs(const char *options, cl_uint count, const cl_program *parts)
{
    cl_program linked = CREATE(clLinkProgram, context, 0, NULL, options, count, parts, NULL, NULL);
    for (cl_uint i = 0; i < count; i++)
        CHECK(clReleaseProgram(parts[i]));
    return linked;
}

static cl_program compile_callee(void)
{
    return compile("uint scale(uint x) { return x * FACTOR + 1; }", "-DFACTOR=7", NULL);
}

static void link_and_run(cl_program callee)
{
    cl_program header = program_from("uint scale(uint x);\n");
    cl_program parts[] = {compile("#include \"embedded.h\"\n" APPLY("scale(x)"), "", header), callee};
    CHECK(clReleaseProgram(header));
    run_program(link_programs("", 2, parts));
}

static void compile_and_link(void)
{
    link_and_run(compile_callee());
}

static void link_with_library(void)
{
    link_and_run(link_programs("-create-library", 1, (cl_program[]){compile_callee()}));
}

static void CL_CALLBACK scale_weights(cl_program program, void *memory)
{
    cl_kernel scale = CREATE(clCreateKernel, program, "apply");
    launch(BIND(scale, memory));
    CHECK(clReleaseKernel(scale));
}

/* The callback may come before the call has returned the program. */
static void program_used_in_its_link_callback(void)
{
    Net net = new_net();
    cl_program part = compile(SCALE, "-DFACTOR=3", NULL);
    cl_program linked = CREATE(clLinkProgram, context, 0, NULL, "", 1, &part, scale_weights, net.weights);
    while (next_frame())
        run_frame(net);
    CHECK(clReleaseProgram(linked));
    CHECK(clReleaseProgram(part));
}

static void intermediate_language(void)
{
    /* clang-format off */
#define OP(code, ...) (uint32_t)(sizeof((uint32_t[]){0, __VA_ARGS__}) / 4 << 16 | (code)), __VA_ARGS__
    enum { APPLY = 1, ID, DATA, VOID, UINT, ULONG, ULONG3, ID_POINTER, DATA_POINTER, SIGNATURE, THREE, ENTRY,
           IDS, INDEX, PLACE, OLD, NEW, BOUND };
    /* SPIR-V 1.0 for: data[get_global_id(0)] *= 3 */
    const uint32_t module[] = {
        0x07230203, 0x00010000, 0, BOUND, 0,
        OP(17, 4), OP(17, 6), OP(17, 11),           /* Capability Addresses, Kernel, Int64 */
        OP(14, 2, 2),                               /* MemoryModel Physical64 OpenCL */
        OP(15, 6, APPLY, 0x6c707061, 0x79, ID),     /* EntryPoint Kernel "apply" */
        OP(71, ID, 11, 28),                         /* Decorate BuiltIn GlobalInvocationId */
        OP(19, VOID), OP(21, UINT, 32, 0), OP(21, ULONG, 64, 0), OP(23, ULONG3, ULONG, 3),
        OP(32, ID_POINTER, 1, ULONG3),              /* TypePointer Input */
        OP(32, DATA_POINTER, 5, UINT),              /* TypePointer CrossWorkgroup */
        OP(33, SIGNATURE, VOID, DATA_POINTER),      /* TypeFunction */
        OP(43, UINT, THREE, 3),                     /* Constant */
        OP(59, ID_POINTER, ID, 1),                  /* Variable Input */
        OP(54, VOID, APPLY, 0, SIGNATURE),          /* Function */
        OP(55, DATA_POINTER, DATA),                 /* FunctionParameter */
        OP(248, ENTRY),                             /* Label */
        OP(61, ULONG3, IDS, ID),                    /* Load */
        OP(81, ULONG, INDEX, IDS, 0),               /* CompositeExtract */
        OP(70, DATA_POINTER, PLACE, DATA, INDEX),   /* InBoundsPtrAccessChain */
        OP(61, UINT, OLD, PLACE),                   /* Load */
        OP(132, UINT, NEW, OLD, THREE),             /* IMul */
        OP(62, PLACE, NEW),                         /* Store */
        1 << 16 | 253, 1 << 16 | 56,                /* Return, FunctionEnd */
    };
    /* clang-format on */
    need(device_lists(CL_DEVICE_IL_VERSION, "SPIR-V"), "SPIR-V");
    run_program(build(CREATE(clCreateProgramWithIL, context, module, sizeof module), NULL));
}

static unsigned char binary[4 * MEGABYTE];

/* Moves the program into `binary` and returns its size. */
static size_t extract_binary(cl_program program)
{
    size_t size = 0;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    if (size > sizeof binary)
        fail("the binary is too large");
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(void *), (void *[]){binary}, NULL));
    CHECK(clReleaseProgram(program));
    return size;
}

static void run_binary(size_t size)
{
    const unsigned char *bytes = binary;
    run_program(build(CREATE(clCreateProgramWithBinary, context, 1, &device, &size, &bytes, NULL), ""));
}

static void binary_reloaded(void)
{
    run_binary(extract_binary(scale_by_three()));
}

/* Keeps a cache in the working directory, so a second run there never shows the source. */
static void binary_only(void)
{
    size_t size;
    FILE *cache = fopen("program.bin", "rb");
    if (cache) {
        size = fread(binary, 1, sizeof binary, cache);
        fclose(cache);
    } else {
        size = extract_binary(scale_by_three());
        write_file("program.bin", binary, size);
    }
    run_binary(size);
}

static void one_name_in_several_programs(void)
{
    cl_kernel kernels[] = {
        only_kernel(scale_by_three()),
        only_kernel(build(program_from(SCALE), "-DFACTOR=5")),
        only_kernel(build(program_from(APPLY("x ^ x >> FACTOR")), "-DFACTOR=3")),
    };
    run_kernels(kernels, COUNT(kernels));
}

static void expect_build_failure(const char *source)
{
    cl_program program = program_from(source);
    cl_int status = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    if (status == CL_SUCCESS)
        fail("a broken program built");
    printf("%d\n", status);
    CHECK(clReleaseProgram(program));
}

/* One probe is given up, and the other source builds at the second try, with other options. */
static void builds_that_fail(void)
{
    expect_build_failure("#error this device is not special\n");
    expect_build_failure(SCALE);
    run_program(scale_by_three());
}

static void rebuilt_with_other_options(void)
{
    run_program(build(scale_by_three(), "-DFACTOR=5"));
}

static void program_per_frame(void)
{
    cl_mem data = buffer(BLOCK);
    while (next_frame()) {
        cl_kernel fresh = only_kernel(scale_by_three());
        feed(data);
        launch(BIND(fresh, data));
        collect(data);
        CHECK(clReleaseKernel(fresh));
    }
}

const Habit program_habits[] = {
    HABIT(source_in_several_strings),
    HABIT(included_headers),
    HABIT(missing_header_never_reached),
    HABIT(header_looked_for),
    HABIT(compile_and_link),
    HABIT(link_with_library),
    HABIT(program_used_in_its_link_callback),
    HABIT(intermediate_language),
    HABIT(binary_reloaded),
    HABIT(binary_only),
    HABIT(one_name_in_several_programs),
    HABIT(builds_that_fail),
    HABIT(rebuilt_with_other_options),
    HABIT(program_per_frame),
    END_OF_HABITS,
};

#include "capture/hooks/extension.h"
#include "capture/hooks/hooks.h"
#include "capture/state/handles.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *code)
{
    return program_created(driver.clCreateProgramWithSource(context, count, strings, lengths, code),
                           UNIT_SOURCE, (struct bytes){0});
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *code)
{
    cl_program program =
        driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, code);
    return program ? program_created(program, UNIT_OBJECT, (struct bytes){binaries[0], sizes[0]}) : NULL;
}

static cl_program create_with_built_ins(cl_context context, cl_uint count, const cl_device_id *devices,
                                        const char *names, cl_int *code)
{
    return program_created(driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, code),
                           UNIT_OBJECT, (struct bytes){0});
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *code)
{
    return program_created(driver.clCreateProgramWithIL(context, il, size, code), UNIT_IL,
                           (struct bytes){il, size});
}

/* Gives "" on a failure, which ends the recording. */
static const char *source_of(cl_program handle, struct arena *arena)
{
    size_t size = 0;
    if (!ASK(clGetProgramInfo, handle, CL_PROGRAM_SOURCE, 0, NULL, &size))
        return "";
    char *source = recorder_check(NEW(arena, char, size + 1));
    return source && ASK(clGetProgramInfo, handle, CL_PROGRAM_SOURCE, size, source, NULL) ? source : "";
}

struct build {
    cl_program handle;
    enum program_step step;
    const char *options;
    uint64_t devices;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
    struct known_program before, after;
};

/* 0 for all of the program's devices, whether or not they are named. */
static uint64_t hash_devices(cl_program handle, cl_uint count, const cl_device_id *devices)
{
    cl_uint all = 0;
    if (devices && !recorder_is_over())
        driver.clGetProgramInfo(handle, CL_PROGRAM_NUM_DEVICES, sizeof all, &all, NULL);
    return devices && count != all
               ? hash_bytes(0, (struct bytes){(const uint8_t *)devices, count * sizeof(cl_device_id)})
               : 0;
}

static bool is_source(cl_program handle)
{
    if (!recorder_enter())
        return false;
    const struct known_program *program = program_find(handle);
    bool found = program && program->kind == UNIT_SOURCE;
    recorder_leave();
    return found;
}

static struct whole_source gather_source(const struct build *build, struct arena *arena)
{
    struct whole_source whole = {0};
    size_t count = build->headers && build->header_names ? build->header_count : 0;
    struct given_header *headers = recorder_check(NEW(arena, struct given_header, count));
    if (!headers)
        return whole;
    for (size_t i = 0; i < count; i++)
        headers[i] = (struct given_header){
            build->header_names[i], is_source(build->headers[i]) ? source_of(build->headers[i], arena) : ""};
    int error =
        inline_includes(arena, source_of(build->handle, arena), build->options, headers, count, &whole);
    if (error)
        recorder_fail("cannot read a program with its headers: %s", strerror(error));
    return whole;
}

/* Before the call, since its callback may already use the program. */
static void begin_build(struct build *build)
{
    struct arena arena = {0};
    struct whole_source source = {.options = build->options};
    if (is_source(build->handle))
        source = gather_source(build, &arena);
    if (recorder_enter()) {
        struct known_program *program = program_find(build->handle);
        if (program) {
            build->before = *program;
            record_build(program, build->step, build->devices, source);
            build->after = *program;
        }
        recorder_leave();
    }
    arena_free(&arena);
}

static cl_int end_build(const struct build *build, cl_int code)
{
    const struct known_program *before = &build->before, *after = &build->after;
    bool is_for_other_devices = before->id && after->devices && after->devices != before->devices;
    if (code == CL_SUCCESS && is_for_other_devices && after->step == before->step &&
        after->options != before->options)
        recorder_refuse("showing the app one device only",
                        "one program with other options for each of its devices");
    if (code != CL_SUCCESS && recorder_enter()) {
        struct known_program *program = program_find(build->handle);
        if (program)
            *program = *before;
        recorder_leave();
    }
    return code;
}

static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback *callback, void *data)
{
    struct build build = {handle, PROGRAM_BUILT, options, .devices = hash_devices(handle, count, devices)};
    begin_build(&build);
    return end_build(&build, driver.clBuildProgram(handle, count, devices, options, callback, data));
}

static cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, program_callback *callback, void *data)
{
    uint64_t hash = hash_devices(handle, count, devices);
    struct build build = {
        handle, PROGRAM_COMPILED, options, hash, header_count, headers, .header_names = header_names};
    begin_build(&build);
    return end_build(&build, driver.clCompileProgram(handle, count, devices, options, header_count, headers,
                                                     header_names, callback, data));
}

/* A link's callback may come before the call has returned, and the app may use the program from then on. */
struct link {
    uint64_t id; /* until a handle has taken it */
    program_callback *callback;
    void *data;
};

static void name_linked(cl_program handle, struct link *link)
{
    if (!handle || !link || !recorder_enter())
        return;
    if (link->id)
        program_add_linked(handle, link->id);
    link->id = 0;
    recorder_leave();
}

static void on_linked(cl_program handle, void *data)
{
    struct link *link = data;
    name_linked(handle, link);
    link->callback(handle, link->data);
}

static cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id *devices,
                               const char *options, cl_uint count, const cl_program *parts,
                               program_callback *callback, void *data, cl_int *code)
{
    struct link *link = NULL;
    if (parts && recorder_enter()) {
        link = RECORDER_NEW(struct link, 1);
        if (link)
            *link = (struct link){record_link(options, count, parts), callback, data};
        recorder_leave();
    }
    if (link && callback) {
        callback = on_linked;
        data = link;
    }
    cl_program handle =
        driver.clLinkProgram(context, device_count, devices, options, count, parts, callback, data, code);
    name_linked(handle, link);
    return handle;
}

static cl_int get_program_info(cl_program handle, cl_program_info name, size_t size, void *value,
                               size_t *size_needed)
{
    cl_int code = driver.clGetProgramInfo(handle, name, size, value, size_needed);
    if (code != CL_SUCCESS || name != CL_PROGRAM_BINARIES || !value)
        return code;
    size_t count = size / sizeof(unsigned char *), *sizes = recorder_check(calloc(count + 1, sizeof *sizes));
    if (sizes && ASK(clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes, NULL) &&
        recorder_enter()) {
        for (size_t i = 0; i < count; i++)
            program_note_binary(handle, (struct bytes){((unsigned char **)value)[i], sizes[i]});
        recorder_leave();
    }
    free(sizes);
    return code;
}

EXTENSION_HOOK(cl_program, create_with_il_khr, cl_context context, const void *il, size_t size, cl_int *code)
{
    return program_created(real_create_with_il_khr(context, il, size, code), UNIT_IL,
                           (struct bytes){il, size});
}

const struct extension program_extensions[] = {EXTENSION(clCreateProgramWithILKHR, create_with_il_khr), {0}};

void hook_programs(cl_icd_dispatch *table)
{
    HOOK(clCreateProgramWithSource, create_with_source);
    HOOK(clCreateProgramWithBinary, create_with_binary);
    HOOK(clCreateProgramWithBuiltInKernels, create_with_built_ins);
    HOOK(clCreateProgramWithIL, create_with_il);
    HOOK(clBuildProgram, build_program);
    HOOK(clCompileProgram, compile_program);
    HOOK(clLinkProgram, link_program);
    HOOK(clGetProgramInfo, get_program_info);
}

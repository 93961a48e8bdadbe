/* Programs are recorded as they are built, when their options and headers are known. */
#include "capture/programs.h"

#include "capture/includes.h"
#include "capture/recorder.h"
#include "graph/model.h"

#include <stdlib.h>
#include <string.h>

struct tracked_program {
    enum unit_kind kind;
    uint64_t code; /* a blob, but for source, which the driver keeps for us */
    uint64_t id;
    enum program_step step;
    uint64_t devices, options; /* of that build: a hash, or 0 for all, and a blob */
    bool reloaded;             /* from a binary that the app took out of the recorded program id */
};

struct extracted_binary {
    uint64_t id;
    enum program_step step;
};

static struct registry programs, extracted_binaries;
static uint64_t program_count;

uint64_t program_id(cl_program handle)
{
    const struct tracked_program *program = registry_find(&programs, handle);
    return program ? program->id : 0;
}

static const void *binary_key(struct bytes binary)
{
    return (const void *)(uintptr_t)hash_bytes(0, binary); /* NOLINT(performance-no-int-to-ptr) */
}

static cl_program created(cl_program handle, enum unit_kind kind, struct bytes code)
{
    if (!handle || !recorder_enter())
        return handle;
    struct tracked_program *program = registry_get(&programs, handle, sizeof *program);
    const struct extracted_binary *origin =
        code.size ? registry_find(&extracted_binaries, binary_key(code)) : NULL;
    if (program)
        *program =
            (struct tracked_program){.kind = kind, .code = code.size ? journal_add_blob(&journal, code) : 0};
    if (program && origin) {
        *program = (struct tracked_program){kind, program->code, origin->id, origin->step, .reloaded = true};
    } else if (program && kind == UNIT_OBJECT && code.size) {
        /* It may go straight to the linker. */
        RECORD(RECORD_PROGRAM,
               (struct record_program){PROGRAM_COMPILED, kind, program->code, record_text(""), false});
        program->id = ++program_count;
    }
    recorder_leave();
    return handle;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *code)
{
    return created(driver.clCreateProgramWithSource(context, count, strings, lengths, code), UNIT_SOURCE,
                   (struct bytes){0});
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *code)
{
    cl_program program =
        driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, code);
    return program ? created(program, UNIT_OBJECT, (struct bytes){binaries[0], sizes[0]}) : NULL;
}

static cl_program create_with_built_ins(cl_context context, cl_uint count, const cl_device_id *devices,
                                        const char *names, cl_int *code)
{
    return created(driver.clCreateProgramWithBuiltInKernels(context, count, devices, names, code),
                   UNIT_OBJECT, (struct bytes){0});
}

cl_program program_created_from_il(cl_program program, const void *il, size_t size)
{
    return created(program, UNIT_IL, (struct bytes){il, size});
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *code)
{
    return program_created_from_il(driver.clCreateProgramWithIL(context, il, size, code), il, size);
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
    struct tracked_program before;
    bool leaves_another; /* with other options, on the devices that this one is not for */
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
    const struct tracked_program *program = registry_find(&programs, handle);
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

static void record_build(struct build *build, struct whole_source source)
{
    struct tracked_program *program = registry_find(&programs, build->handle);
    if (!program)
        return;
    build->before = *program;
    bool is_known = program->reloaded && program->step != PROGRAM_COMPILED;
    if (is_known || (program->kind != UNIT_SOURCE && !program->code))
        return;
    struct record_program record = {build->step, program->kind, program->code, 0, source.needs_files};
    record.options = record_text(source.text ? source.options : build->options);
    if (source.text)
        record.code = record_text(source.text);
    RECORD(RECORD_PROGRAM, record);
    build->leaves_another = program->id && build->devices && build->devices != program->devices &&
                            program->step == build->step && record.options != program->options;
    *program = (struct tracked_program){
        program->kind, program->code, ++program_count, build->step, build->devices, record.options, false};
}

/* Before the call, since its callback may already use the program. */
static void begin_build(struct build *build)
{
    struct arena arena = {0};
    struct whole_source source = {0};
    if (is_source(build->handle))
        source = gather_source(build, &arena);
    if (recorder_enter()) {
        record_build(build, source);
        recorder_leave();
    }
    arena_free(&arena);
}

static cl_int end_build(const struct build *build, cl_int code)
{
    if (code == CL_SUCCESS && build->leaves_another)
        recorder_refuse("one program with other options for each of its devices");
    if (code != CL_SUCCESS && recorder_enter()) {
        struct tracked_program *program = registry_find(&programs, build->handle);
        if (program)
            *program = build->before;
        recorder_leave();
    }
    return code;
}

static cl_int build_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback *callback, void *data)
{
    struct build build = {.handle = handle,
                          .step = PROGRAM_BUILT,
                          .options = options,
                          .devices = hash_devices(handle, count, devices)};
    begin_build(&build);
    return end_build(&build, driver.clBuildProgram(handle, count, devices, options, callback, data));
}

static cl_int compile_program(cl_program handle, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, program_callback *callback, void *data)
{
    struct build build = {handle,       PROGRAM_COMPILED, options,      hash_devices(handle, count, devices),
                          header_count, headers,          header_names, {0},
                          false};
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

static struct link *record_link(const char *options, cl_uint count, const cl_program *parts)
{
    size_t size = sizeof(struct record_program) + count * sizeof(uint64_t);
    struct record_program *record = recorder_check(malloc(size));
    struct link *link = record ? RECORDER_NEW(struct link, 1) : NULL;
    if (link) {
        *record = (struct record_program){.step = PROGRAM_LINKED, .options = record_text(options)};
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)(record + 1))[i] = program_id(parts[i]);
        journal_append(&journal, RECORD_PROGRAM, record, size);
        link->id = ++program_count;
    }
    free(record);
    return link;
}

static void name_linked(cl_program handle, struct link *link)
{
    if (!handle || !link || !recorder_enter())
        return;
    struct tracked_program *program = link->id ? registry_get(&programs, handle, sizeof *program) : NULL;
    if (program)
        *program = (struct tracked_program){.kind = UNIT_OBJECT, .id = link->id, .step = PROGRAM_LINKED};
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
        link = record_link(options, count, parts);
        recorder_leave();
    }
    if (link && callback) {
        link->callback = callback;
        link->data = data;
        callback = on_linked;
        data = link;
    }
    cl_program handle =
        driver.clLinkProgram(context, device_count, devices, options, count, parts, callback, data, code);
    name_linked(handle, link);
    return handle;
}

/* A framework that builds, takes the binary out and loads it again has still shown us the source. */
static void note_binaries(cl_program handle, size_t count, unsigned char *const *binaries,
                          const size_t *sizes)
{
    const struct tracked_program *program = registry_find(&programs, handle);
    for (size_t i = 0; program && program->id && i < count; i++) {
        if (!sizes[i] || !binaries[i])
            continue;
        struct extracted_binary *binary = registry_get(
            &extracted_binaries, binary_key((struct bytes){binaries[i], sizes[i]}), sizeof *binary);
        if (binary)
            *binary = (struct extracted_binary){program->id, program->step};
    }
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
        note_binaries(handle, count, value, sizes);
        recorder_leave();
    }
    free(sizes);
    return code;
}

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

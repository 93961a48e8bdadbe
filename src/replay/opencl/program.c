#include "replay/core/session.h"
#include "replay/opencl/context.h"

#include <dlfcn.h>
#include <string.h>

static thneed_status fail_to_build(struct context *context, cl_program program, cl_int code)
{
    size_t size = 0;
    cl_device_id device = context->device.id;
    if (!program ||
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
        size = 0;
    char *log = size > 1 ? NEW(&context->arena, char, size + 1) : NULL;
    if (!log || clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL) != CL_SUCCESS)
        return FAIL_OPENCL(code, "build it");
    const char *error = strstr(log, "error");
    error = error ? error : log;
    return FAIL(THNEED_ERROR_DEVICE, "it does not build on %s: %.*s", context->device.target.device,
                (int)strcspn(error, "\n"), error);
}

static thneed_status create_unit(struct context *context, enum unit_kind kind, struct bytes code,
                                 cl_program *program)
{
    cl_int result;
    const char *text = (const char *)code.data;
    if (kind == UNIT_SOURCE) {
        *program = clCreateProgramWithSource(context->handle, 1, &text, &code.size, &result);
    } else if (kind == UNIT_OBJECT) {
        *program = clCreateProgramWithBinary(context->handle, 1, &context->device.id, &code.size, &code.data,
                                             NULL, &result);
    } else {
        /* Looked up, so that the library also loads where libOpenCL.so stops at version 1.2. */
        cl_program (*create)(cl_context, const void *, size_t, cl_int *);
        void *address = dlsym(RTLD_DEFAULT, "clCreateProgramWithIL");
        memcpy(&create, &address, sizeof create);
        if (!create || !*device_text(&context->arena, context->device.id, CL_DEVICE_IL_VERSION))
            return FAIL(THNEED_ERROR_UNSUPPORTED, "it is in an intermediate language, which %s does not take",
                        context->device.target.device);
        *program = create(context->handle, code.data, code.size, &result);
    }
    TRY_OPENCL(result, "create it");
    return THNEED_OK;
}

static thneed_status build_unit(struct context *context, const struct unit *unit, const char *extra_options,
                                bool compile_only, cl_program *program)
{
    const char *options =
        arena_format(&context->arena, "%s%s", unit->options ? unit->options : "", extra_options);
    if (!options)
        return FAIL_MEMORY();
    TRY(create_unit(context, unit->kind, unit->code, program));
    cl_int code = CL_SUCCESS;
    if (!compile_only)
        code = clBuildProgram(*program, 1, &context->device.id, options, NULL, NULL);
    else if (unit->kind != UNIT_OBJECT)
        code = clCompileProgram(*program, 1, &context->device.id, options, 0, NULL, NULL, NULL, NULL);
    return code == CL_SUCCESS ? THNEED_OK : fail_to_build(context, *program, code);
}

static thneed_status link_units(struct context *context, const struct program *program,
                                const char *extra_options, cl_program *linked)
{
    size_t count = program->units.count;
    cl_program *objects = NEW(&context->arena, cl_program, count);
    if (!objects)
        return FAIL_MEMORY();
    thneed_status status = THNEED_OK;
    for (size_t i = 0; i < count && status == THNEED_OK; i++)
        status = build_unit(context, &program->units.items[i], extra_options, true, &objects[i]);
    if (status == THNEED_OK) {
        cl_int code;
        *linked = clLinkProgram(context->handle, 1, &context->device.id, program->options, (cl_uint)count,
                                objects, NULL, NULL, &code);
        status = code == CL_SUCCESS ? THNEED_OK : fail_to_build(context, *linked, code);
    }
    for (size_t i = 0; i < count; i++)
        if (objects[i])
            clReleaseProgram(objects[i]);
    return status;
}

static thneed_status release_if_failed(thneed_status status, cl_program *program)
{
    if (status != THNEED_OK && *program) {
        clReleaseProgram(*program);
        *program = NULL;
    }
    return status;
}

thneed_status program_build_units(struct context *context, const struct program *program,
                                  const char *extra_options, cl_program *built)
{
    *built = NULL;
    if (program->linked)
        return release_if_failed(link_units(context, program, extra_options, built), built);
    struct unit unit = program->units.items[0];
    unit.options = program->options;
    return release_if_failed(build_unit(context, &unit, extra_options, false, built), built);
}

static thneed_status build_from_source(struct context *context, const thneed_model *model, size_t index,
                                       cl_program *built)
{
    const struct program *program = &model->programs.items[index];
    const struct target *here = &context->device.target;
    write_log(context->options, "program %zu: building it from source for %s (driver %s)", index,
              here->device, here->driver);
    /* Emulated images are cheaper where it is known that a kernel only reads them. */
    bool wants_info = !context->has_images_over_buffers && model_has_images_over_buffers(model);
    thneed_status status =
        program_build_units(context, program, wants_info ? " -cl-kernel-arg-info" : "", built);
    if (status == THNEED_ERROR_DEVICE)
        TRY(check_extensions(context, program));
    return status;
}

static thneed_status build_program(struct context *context, const thneed_model *model, size_t index,
                                   cl_program *built)
{
    const struct program *program = &model->programs.items[index];
    const struct target *here = &context->device.target;
    EACH (binary, program->binaries) {
        const struct target *target = &model->targets.items[binary->target];
        if (target_is_unknown(target)
                ? program_find_binary(program, device_find_target(&context->device, model)) != NULL
                : !target_equal(target, here))
            continue;
        struct unit unit = {UNIT_OBJECT, binary->code, program->linked ? NULL : program->options};
        thneed_status status = release_if_failed(build_unit(context, &unit, "", false, built), built);
        if (status == THNEED_ERROR_DEVICE && program->units.count == 0 && target_is_unknown(target))
            return FAIL_WITHIN(THNEED_ERROR_UNSUPPORTED,
                               "it has no source, and its binary is for another device or driver than %s "
                               "(driver %s). The file does not say which",
                               here->device, here->driver);
        if (status == THNEED_OK || program->units.count == 0)
            return status;
        write_log(context->options, "program %zu: the driver refuses its binary: %s", index,
                  thneed_last_error());
    }
    if (program->units.count == 0) {
        const struct target *there = &model->targets.items[program->binaries.items[0].target];
        bool is_same_name = there->version && strcmp(there->device, here->device) == 0 &&
                            strcmp(there->driver, here->driver) == 0;
        return FAIL(THNEED_ERROR_UNSUPPORTED,
                    "it has no source, and its binary is for %s (driver %s), not %s (driver %s)",
                    is_same_name ? there->version : there->device, there->driver,
                    is_same_name ? here->version : here->device, here->driver);
    }
    return build_from_source(context, model, index, built);
}

thneed_status context_get_program(struct context *context, const thneed_model *model, size_t index,
                                  cl_program *program)
{
    uint64_t identity = program_identity(&model->programs.items[index]);
    size_t slot = table_get(&context->program_by_identity, identity);
    if (slot == NONE) {
        slot = context->programs.count;
        if (!APPEND(&context->arena, context->programs) ||
            !table_set(&context->program_by_identity, &context->arena, identity, slot))
            return FAIL_MEMORY();
    }
    if (!context->programs.items[slot])
        TRY_WITHIN(build_program(context, model, index, &context->programs.items[slot]), "program %zu",
                   index);
    *program = context->programs.items[slot];
    return THNEED_OK;
}

/* The refused program stays with the context, since other kernels may be made of it. */
static thneed_status replace_binary(struct context *context, const thneed_model *model, size_t index,
                                    cl_program *program)
{
    write_log(context->options, "program %zu: the driver refuses its binary: %s", index, thneed_last_error());
    cl_program *rebuilt = APPEND(&context->arena, context->programs);
    if (!rebuilt)
        return FAIL_MEMORY();
    TRY(build_from_source(context, model, index, rebuilt));
    *program = *rebuilt;
    return table_set(&context->program_by_identity, &context->arena,
                     program_identity(&model->programs.items[index]), context->programs.count - 1)
               ? THNEED_OK
               : FAIL_MEMORY();
}

thneed_status context_create_kernel(struct context *context, const thneed_model *model,
                                    const struct launch *launch, cl_program *program, cl_kernel *kernel)
{
    const struct program *stored = &model->programs.items[launch->program];
    if (!*program)
        TRY(context_get_program(context, model, launch->program, program));
    for (bool may_replace = true;; may_replace = false) {
        cl_int code;
        *kernel = clCreateKernel(*program, launch->kernel, &code);
        if (code != CL_INVALID_PROGRAM_EXECUTABLE && code != CL_BUILD_PROGRAM_FAILURE) {
            TRY_OPENCL(code, "create its kernel");
            return THNEED_OK;
        }
        thneed_status status = fail_to_build(context, *program, code);
        if (!may_replace || !stored->units.count ||
            !program_find_binary(stored, device_find_target(&context->device, model))) {
            TRY_WITHIN(check_extensions(context, stored), "program %zu", launch->program);
            return FAIL_WITHIN(status, "program %zu", launch->program);
        }
        TRY_WITHIN(replace_binary(context, model, launch->program, program), "program %zu", launch->program);
    }
}

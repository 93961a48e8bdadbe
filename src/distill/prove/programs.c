#include "distill/prove/prove.h"
#include "trial/binaries.h"

#include <string.h>

static bool is_opencl_2(const char *options)
{
    return options && (strstr(options, "-cl-std=CL2") || strstr(options, "-cl-std=CL3") ||
                       strstr(options, "-cl-std=CLC"));
}

/* A driver may count constant tables among a program's variables, and OpenCL C 1.x has no others. */
static bool may_have_variables(const struct program *program)
{
    bool may = is_opencl_2(program->options);
    EACH (unit, program->units)
        may |= unit->kind == UNIT_IL || is_opencl_2(unit->options);
    return may;
}

static thneed_status check_variables(struct context *context, const thneed_model *model, size_t index,
                                     struct notes *notes)
{
    cl_program built;
    TRY(context_get_program(context, model, index, &built));
    size_t variables = 0;
    clGetProgramBuildInfo(built, context->device.id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof variables, &variables, NULL);
    if (variables && may_have_variables(&model->programs.items[index]))
        add_difference(notes, DIFFERENCE_PROGRAM_VARIABLES,
                       "a program has %zu bytes of global variables. Sessions share them, and resetting or "
                       "saving state leaves them out",
                       variables);
    return THNEED_OK;
}

thneed_status take_programs(struct arena *arena, struct context *context, const struct trace *trace,
                            thneed_model *model, struct notes *notes)
{
    __typeof__(model->programs) kept = {0};
    size_t *new_index = NEW(arena, size_t, model->programs.count); /* plus one */
    bool *needs_files = NEW(arena, bool, model->programs.count);
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        size_t index = command->launch.program;
        if (!new_index[index]) {
            TRY_WITHIN(check_variables(context, model, index, notes), "the program of %s",
                       command->launch.kernel);
            needs_files[kept.count] = trace->needs_files.items[index];
            *APPEND(arena, kept) = model->programs.items[index];
            DETACH(arena, LAST(kept).binaries);
            EACH (binary, LAST(kept).binaries) /* the app's own, for a device that is now the only target */
                binary->target = 0;
            new_index[index] = kept.count;
        }
        command->launch.program = new_index[index] - 1;
    }
    model->programs = kept;
    model->targets = (__typeof__(model->targets)){0};
    *APPEND(arena, model->targets) = context->device.target;
    TRY(take_binaries(arena, context, model, 0));
    size_t without_source = 0;
    EACH (program, model->programs) {
        if (needs_files[INDEX_IN(model->programs, program)] && program->binaries.count) {
            program->units.count = 0;
            program->options = NULL;
        }
        without_source += program->units.count == 0;
    }
    if (without_source)
        add_remark(notes, "%zu program%s stored without source, so the model runs on this driver only",
                   without_source, without_source == 1 ? " is" : "s are");
    return THNEED_OK;
}

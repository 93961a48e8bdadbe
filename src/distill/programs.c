#include "base/number.h"
#include "distill/draft.h"
#include "replay/opencl/program.h"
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

static thneed_status warn_of_variables(struct draft *draft, size_t index)
{
    cl_program built;
    TRY(context_get_program(draft->context, &draft->model, index, &built));
    size_t variables = 0;
    clGetProgramBuildInfo(built, draft->context->device.id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof variables, &variables, NULL);
    if (variables && may_have_variables(&draft->model.programs.items[index]))
        draft_warn(draft,
                   "a program has %zu bytes of global variables. Sessions share them, and resetting or "
                   "saving state leaves them out",
                   variables);
    return THNEED_OK;
}

thneed_status take_programs(struct draft *draft)
{
    thneed_model *model = &draft->model;
    __typeof__(model->programs) kept = {0};
    size_t *new_index = NEW(draft->arena, size_t, model->programs.count); /* plus one */
    bool *needs_files = NEW(draft->arena, bool, model->programs.count);
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        size_t index = command->launch.program;
        if (!new_index[index]) {
            TRY_WITHIN(warn_of_variables(draft, index), "the program of %s", command->launch.kernel);
            needs_files[kept.count] = draft->trace->needs_files.items[index];
            *APPEND(draft->arena, kept) = model->programs.items[index];
            if (LAST(kept).units.count) /* the app's binary is from before the kernels had run */
                LAST(kept).binaries = (__typeof__(LAST(kept).binaries)){0};
            new_index[index] = kept.count;
        }
        command->launch.program = new_index[index] - 1;
    }
    model->programs = kept;
    model->targets = (__typeof__(model->targets)){0};
    *APPEND(draft->arena, model->targets) = draft->context->device.target;
    TRY(take_binaries(draft->arena, draft->context, model, 0));
    size_t without_source = 0;
    EACH (program, model->programs) {
        if (needs_files[INDEX_IN(model->programs, program)] && program->binaries.count) {
            program->units.count = 0;
            program->options = NULL;
        }
        without_source += program->units.count == 0;
    }
    if (without_source)
        draft_note(draft, "%zu program%s stored without source, so the model runs on this driver only",
                   without_source, without_source == 1 ? " is" : "s are");
    return THNEED_OK;
}

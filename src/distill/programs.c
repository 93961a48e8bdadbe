#include "base/number.h"
#include "distill/draft.h"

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

/* The kernels have run by now, so the binary holds the code that the driver made for their real sizes. */
static thneed_status take_program(struct draft *draft, size_t index, struct program *taken)
{
    *taken = draft->model.programs.items[index];
    struct bytes binary = taken->binaries.count ? taken->binaries.items[0].code : (struct bytes){0};
    cl_program built;
    TRY(context_get_program(draft->context, &draft->model, index, &built));
    if (taken->units.count > 0)
        TRY(program_get_binary(built, draft->arena, &binary));
    size_t variables = 0;
    clGetProgramBuildInfo(built, draft->context->device.id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                          sizeof variables, &variables, NULL);
    if (variables && may_have_variables(taken))
        draft_warn(draft,
                   "a program has %zu bytes of global variables. Sessions share them, and resetting or "
                   "saving state leaves them out",
                   variables);
    taken->binaries = (__typeof__(taken->binaries)){0};
    if (binary.size == 0)
        return THNEED_OK;
    *APPEND(draft->arena, taken->binaries) = (struct binary){0, binary};
    if (draft->trace->needs_files.items[index]) {
        taken->units.count = 0;
        taken->options = NULL;
    }
    return THNEED_OK;
}

thneed_status take_programs(struct draft *draft)
{
    __typeof__(draft->model.programs) kept = {0};
    size_t *new_index = NEW(draft->arena, size_t, draft->model.programs.count); /* plus one */
    size_t without_source = 0;
    EACH (command, draft->model.commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        size_t index = command->launch.program;
        if (!new_index[index]) {
            TRY_WITHIN(take_program(draft, index, APPEND(draft->arena, kept)), "the program of %s",
                       command->launch.kernel);
            new_index[index] = kept.count;
            without_source += LAST(kept).units.count == 0;
        }
        command->launch.program = new_index[index] - 1;
    }
    draft->model.programs = kept;
    draft->model.targets = (__typeof__(draft->model.targets)){0};
    *APPEND(draft->arena, draft->model.targets) = draft->context->device.target;
    if (without_source)
        draft_note(draft, "%zu program%s stored without source, so the model runs on this driver only",
                   without_source, without_source == 1 ? " is" : "s are");
    return THNEED_OK;
}

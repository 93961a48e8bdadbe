#include "kernel/options.h"
#include "optimize/generate/generate.h"
#include "optimize/passes/passes.h"
#include "optimize/search/search.h"

#include <string.h>

static bool propose(const struct request *request, struct proposal *proposal)
{
    const thneed_model *model = &request->analyzed->model;
    const struct command *command = &model->commands.items[request->sequence.first];
    const struct program *program = &model->programs.items[command->launch.program];
    const char *options = program_source_options(program);
    const char *source = find_user_kernel(request->optimizer->user_kernels, command)->source;
    *proposal = (struct proposal){command->launch, *requested_effect(request, 0)};
    proposal->effect.is_pinned |= strstr(source, "printf") != NULL;
    proposal->launch.program = add_program(request, source, options, program->linked ? program : NULL);
    return true;
}

size_t try_user_kernels(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct search search = {.variant_count = 1, .propose = propose, .is_asked_for = true};
    ENUMERATE (index, command, analyzed->model.commands)
        if (find_user_kernel(optimizer->user_kernels, command))
            *APPEND(optimizer->arena, search.sequences) = (struct sequence){index, 1};
    size_t changes = search_hotspots(optimizer, analyzed, &search);
    if (changes < search.sequences.count && !has_time(optimizer))
        report("warning: the budget ended before all of %s was tried", optimizer->user_kernels->folder);
    return changes;
}

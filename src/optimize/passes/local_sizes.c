#include "graph/edit.h"
#include "optimize/generate/generate.h"
#include "optimize/passes/passes.h"
#include "optimize/search/search.h"

/* None is larger than what other drivers run too. With no items, the driver chooses. */
static const struct {
    size_t items, width;
} shapes[] = {{64, 64}, {256, 256}, {8, 8}, {0, 0}, {64, 8}, {1, 1}};

static bool propose(const struct request *request, struct proposal *proposal)
{
    const struct launch *launch = requested_launch(request, 0);
    *proposal = (struct proposal){*launch, *requested_effect(request, 0)};
    /* A generated kernel keeps the app's groups as constants, and a wrapper lends that to any other. */
    const struct kernel *kernel =
        is_generated(request->optimizer->eligibility, request->analyzed, request->sequence.first)
            ? NULL
            : read_kernel(request->optimizer->kernels, &request->analyzed->model, launch);
    if (kernel && kernel->uses_groups) {
        if (!wrappable_kernel(request->optimizer->eligibility, request->analyzed, request->sequence.first))
            return false;
        *proposal = propose_wrapper(request, false);
    }
    launch_choose_groups(
        &proposal->launch,
        min_size(shapes[request->variant].items, request->optimizer->testbed->device.max_group_size),
        shapes[request->variant].width);
    return memcmp(proposal->launch.local, launch->local, sizeof launch->local) != 0;
}

/* A binary holds the code that the driver made for the old sizes. */
static void drop_binary(struct program *program, size_t target)
{
    struct binary *binary = program_find_binary(program, target);
    if (binary)
        *binary = program->binaries.items[--program->binaries.count];
}

size_t search_local_sizes(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct analyzed_model before = analyzed_copy(optimizer->arena, analyzed);
    struct search search = {independent_launches(optimizer->arena, analyzed), COUNT_OF(shapes), propose,
                            false};
    size_t changes = search_hotspots(optimizer, analyzed, &search);
    EACH (sequence, search.sequences) {
        const struct launch *launch = &analyzed->model.commands.items[sequence->first].launch;
        if (memcmp(launch->local, before.model.commands.items[sequence->first].launch.local,
                   sizeof launch->local) != 0)
            drop_binary(&analyzed->model.programs.items[launch->program], optimizer->testbed->target);
    }
    return changes;
}

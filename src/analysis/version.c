#include "analysis/version.h"

struct version version_copy(struct arena *arena, const struct version *version)
{
    struct version copy = *version;
    thneed_model *model = &copy.model;
    DETACH(arena, model->targets);
    DETACH(arena, model->programs);
    DETACH(arena, model->allocations);
    DETACH(arena, model->views);
    DETACH(arena, model->rotations);
    DETACH(arena, model->inputs);
    DETACH(arena, model->outputs);
    DETACH(arena, model->commands);
    DETACH(arena, copy.effects);
    EACH (program, model->programs)
        DETACH(arena, program->binaries);
    EACH (allocation, model->allocations)
        DETACH(arena, allocation->ranges);
    EACH (rotation, model->rotations)
        DETACH(arena, *rotation);
    EACH (command, model->commands)
        if (command->operation == OP_LAUNCH)
            DETACH(arena, command->launch.arguments);
    EACH (effect, copy.effects)
        DETACH(arena, effect->footprints);
    return copy;
}

void version_drop_commands(struct version *version, const bool *is_dropped)
{
    size_t kept = 0;
    for (size_t i = 0; i < version->effects.count; i++)
        if (!is_dropped[i]) {
            version->model.commands.items[kept] = version->model.commands.items[i];
            version->effects.items[kept++] = version->effects.items[i];
        }
    version->model.commands.count = version->effects.count = kept;
}

/* For each thing: first whether it is needed, then its new index. */
struct places {
    size_t *programs, *views, *allocations;
};

#define KEEP_NEEDED(list, places)                                                                            \
    do {                                                                                                     \
        size_t kept = 0;                                                                                     \
        for (size_t i = 0; i < (list).count; i++)                                                            \
            if ((places)[i])                                                                                 \
                (list).items[(places)[i] = kept++] = (list).items[i];                                        \
        (list).count = kept;                                                                                 \
    } while (0)

static void find_needed(const thneed_model *model, struct places needed)
{
    EACH (command, model->commands) {
        if (command->operation == OP_LAUNCH)
            needed.programs[command->launch.program] = true;
        for (size_t cursor = 0, view; (view = command_next_view(command, &cursor)) != NONE;)
            needed.views[view] = needed.allocations[model->views.items[view].allocation] = true;
    }
    EACH (allocation, model->allocations)
        needed.allocations[INDEX_IN(model->allocations, allocation)] |=
            allocation_role_size(allocation, ROLE_STATE) > 0;
}

static void keep_needed_rotations(thneed_model *model, size_t *is_needed)
{
    size_t kept = 0;
    EACH (rotation, model->rotations) {
        bool is_used = false;
        EACH (member, *rotation)
            is_used |= is_needed[*member];
        EACH (member, *rotation)
            is_needed[*member] = is_used;
        if (is_used)
            model->rotations.items[kept++] = *rotation;
    }
    model->rotations.count = kept;
}

static void renumber_command(struct command *command, struct places places)
{
    if (command->operation == OP_LAUNCH) {
        command->launch.program = places.programs[command->launch.program];
        EACH (argument, command->launch.arguments)
            if (argument->kind == ARGUMENT_VIEW)
                argument->view = places.views[argument->view];
        return;
    }
    if (command->operation == OP_READ || command->operation == OP_COPY)
        command->source.view = places.views[command->source.view];
    if (command->operation != OP_READ)
        command->target.view = places.views[command->target.view];
}

void version_tidy(struct arena *arena, struct version *version)
{
    *version =
        version_copy(arena, version); /* commands may share their lists, which must be renumbered once */
    thneed_model *model = &version->model;
    struct places places = {NEW(arena, size_t, model->programs.count), NEW(arena, size_t, model->views.count),
                            NEW(arena, size_t, model->allocations.count)};
    find_needed(model, places);
    keep_needed_rotations(model, places.allocations);
    KEEP_NEEDED(model->programs, places.programs);
    KEEP_NEEDED(model->views, places.views);
    KEEP_NEEDED(model->allocations, places.allocations);
    EACH (view, model->views)
        view->allocation = places.allocations[view->allocation];
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            *member = places.allocations[*member];
    EACH (command, model->commands)
        renumber_command(command, places);
    EACH (effect, version->effects)
        EACH (footprint, effect->footprints)
            footprint->view = places.views[footprint->view];
}

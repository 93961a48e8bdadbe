#include "graph/edit.h"

thneed_model model_copy(struct arena *arena, const thneed_model *model)
{
    thneed_model copy = *model;
    DETACH(arena, copy.targets);
    DETACH(arena, copy.programs);
    DETACH(arena, copy.allocations);
    DETACH(arena, copy.views);
    DETACH(arena, copy.rotations);
    DETACH(arena, copy.inputs);
    DETACH(arena, copy.outputs);
    DETACH(arena, copy.commands);
    EACH (program, copy.programs)
        DETACH(arena, program->binaries);
    EACH (allocation, copy.allocations)
        DETACH(arena, allocation->ranges);
    EACH (rotation, copy.rotations)
        DETACH(arena, *rotation);
    EACH (command, copy.commands)
        if (command->operation == OP_LAUNCH)
            DETACH(arena, command->launch.arguments);
    return copy;
}

thneed_model model_without_frame(const thneed_model *model)
{
    return (thneed_model){.file = model->file,
                          .targets = model->targets,
                          .programs = model->programs,
                          .allocations = model->allocations,
                          .views = model->views,
                          .stage_count = 1,
                          .phase_count = 1};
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
        EACH_VIEW (view, command)
            needed.views[view] = needed.allocations[model->views.items[view].allocation] = true;
    }
    ENUMERATE (index, allocation, model->allocations)
        needed.allocations[index] |= allocation_role_size(allocation, ROLE_STATE) > 0;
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

const size_t *model_tidy(struct arena *arena, thneed_model *model)
{
    *model = model_copy(arena, model); /* commands may share their lists, which must be renumbered once */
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
    return places.views;
}

void forget_direct_transfers(thneed_model *model)
{
    EACH (command, model->commands)
        if (command->operation == OP_WRITE || command->operation == OP_READ)
            command->is_direct = false;
}

void command_rename_view(struct command *command, size_t old, size_t new, size_t shift)
{
    if (command->operation == OP_LAUNCH) {
        EACH (argument, command->launch.arguments)
            if (argument->kind == ARGUMENT_VIEW && argument->view == old)
                argument->view = new;
        return;
    }
    struct region *regions[] = {&command->source, &command->target};
    bool is_used[] = {command->operation == OP_READ || command->operation == OP_COPY,
                      command->operation != OP_READ};
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        if (is_used[i] && regions[i]->view == old) {
            regions[i]->view = new;
            regions[i]->box.origin[0] += shift;
        }
}

void launch_choose_groups(struct launch *launch, size_t items, size_t width)
{
    for (size_t axis = 0; axis < launch->dimensions; axis++) {
        /* Some GPUs take no more than 64 along the third axis. */
        size_t size = min_size(items, axis == 0 ? width : axis == 2 ? PORTABLE_GROUP_SIZE : items);
        while (size > 1 && launch->global[axis] % size)
            size--;
        launch->local[axis] = items ? size : 0;
        items /= max_size(size, 1);
    }
}

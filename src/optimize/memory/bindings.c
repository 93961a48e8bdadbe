#include "analysis/dataflow/dataflow.h"
#include "optimize/memory/memory.h"

/* Of an untraced launch nothing is known, so what the capture saw it do to a port stands. */
struct allocation_use {
    bool is_written_by_launch, is_named_by_untraced;
};

struct uses {
    struct allocation_use *of_allocation;
    size_t *accesses_of_view;
};

static bool is_port(const struct command *command)
{
    return command->operation == OP_WRITE || command->operation == OP_READ;
}

static void note_uses(const struct analyzed_model *analyzed, const struct stored_value *value,
                      const struct uses *uses)
{
    const struct command *commands = analyzed->model.commands.items;
    bool is_input = commands[value->accesses.items[0]->command].operation == OP_WRITE;
    struct allocation_use *use = &uses->of_allocation[value->allocation];
    EACH (entry, value->accesses) {
        const struct cell_access *access = *entry;
        uses->accesses_of_view[access->footprint->view]++;
        if (commands[access->command].operation != OP_LAUNCH)
            continue;
        bool is_traced = analyzed->effects.items[access->command].is_traced;
        use->is_written_by_launch |= access->writes.count && (is_traced || !is_input);
        use->is_named_by_untraced |= !is_traced;
    }
}

static bool is_direct(const thneed_model *model, const struct stored_value *value,
                      const struct cell_access *port, const struct uses *uses)
{
    const struct command *transfer = &model->commands.items[port->command];
    bool is_input = transfer->operation == OP_WRITE;
    const struct view *view = &model->views.items[port->footprint->view];
    if (value->is_resident || transfer->phase || transfer->varying.count ||
        uses->accesses_of_view[port->footprint->view] != value->accesses.count ||
        view->image.type != model->allocations.items[view->allocation].image.type ||
        model_region_size(model, is_input ? &transfer->target : &transfer->source) != view->size)
        return false;
    EACH (entry, value->accesses) {
        const struct cell_access *other = *entry;
        if (other != port && (other->footprint->view != port->footprint->view ||
                              is_port(&model->commands.items[other->command]) ||
                              (other->writes.count && (is_input || other->command > port->command))))
            return false;
    }
    return true;
}

/* Scratch that has first bytes is never stood in for, even if they are zeros. */
static void keep_own_memory(struct arena *arena, struct allocation *allocation, size_t port_size)
{
    struct range *range = &allocation->ranges.items[0];
    if (range->size == port_size && allocation->size == port_size && range->role == ROLE_SCRATCH &&
        !range->data.size)
        range->data = (struct bytes){NEW(arena, uint8_t, port_size), port_size};
}

static void update_value(struct arena *arena, thneed_model *model, const struct stored_value *value,
                         const struct uses *uses)
{
    const struct allocation_use *use = &uses->of_allocation[value->allocation];
    EACH (access, value->accesses) {
        struct command *command = &model->commands.items[(*access)->command];
        if (is_port(command))
            command->is_direct = is_direct(model, value, *access, uses);
        if (command->operation == OP_WRITE && use->is_written_by_launch)
            model->inputs.items[command->port].is_preserved = false;
        if (command->operation == OP_READ && value->is_resident && !use->is_named_by_untraced)
            keep_own_memory(arena, &model->allocations.items[value->allocation],
                            model->outputs.items[command->port].info.size);
    }
}

void update_bindings(struct arena *arena, struct analyzed_model *analyzed)
{
    thneed_model *model = &analyzed->model;
    struct arena scratch = {.exhausted = arena->exhausted};
    struct liveness liveness = liveness_find(&scratch, analyzed, NULL);
    value_list values = values_find(&scratch, &liveness);
    struct uses uses = {NEW(&scratch, struct allocation_use, model->allocations.count),
                        NEW(&scratch, size_t, model->views.count)};
    EACH (value, values)
        note_uses(analyzed, value, &uses);
    EACH (value, values)
        update_value(arena, model, value, &uses);
    arena_free(&scratch);
}

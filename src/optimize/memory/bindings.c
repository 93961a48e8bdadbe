#include "optimize/memory/memory.h"

#include "analysis/dataflow/dataflow.h"

/* Of an untraced launch nothing is known, so what the capture saw it do to a port stands. */
struct allocation_use {
    bool is_written_by_launch, is_named_by_untraced;
};

struct uses {
    struct allocation_use *of_allocation;
    size_t *touches_of_view;
};

static bool is_port(const struct command *command)
{
    return command->operation == OP_WRITE || command->operation == OP_READ;
}

static void note_uses(const struct analyzed_model *analyzed, const struct web *web, const struct uses *uses)
{
    const struct command *commands = analyzed->model.commands.items;
    bool is_input = commands[web->touches.items[0]->command].operation == OP_WRITE;
    struct allocation_use *use = &uses->of_allocation[web->allocation];
    EACH (entry, web->touches) {
        const struct touch *touch = *entry;
        uses->touches_of_view[touch->footprint->view]++;
        if (commands[touch->command].operation != OP_LAUNCH)
            continue;
        bool is_traced = analyzed->effects.items[touch->command].is_traced;
        use->is_written_by_launch |= touch->writes.count && (is_traced || !is_input);
        use->is_named_by_untraced |= !is_traced;
    }
}

static bool is_direct(const thneed_model *model, const struct web *web, const struct touch *port,
                      const struct uses *uses)
{
    const struct command *transfer = &model->commands.items[port->command];
    bool is_input = transfer->operation == OP_WRITE;
    const struct view *view = &model->views.items[port->footprint->view];
    if (web->is_resident || transfer->phase ||
        uses->touches_of_view[port->footprint->view] != web->touches.count ||
        view->image.type != model->allocations.items[view->allocation].image.type ||
        model_region_size(model, is_input ? &transfer->target : &transfer->source) != view->size)
        return false;
    EACH (entry, web->touches) {
        const struct touch *other = *entry;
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

static void update_web(struct arena *arena, thneed_model *model, const struct web *web,
                       const struct uses *uses)
{
    const struct allocation_use *use = &uses->of_allocation[web->allocation];
    EACH (touch, web->touches) {
        struct command *command = &model->commands.items[(*touch)->command];
        if (is_port(command))
            command->is_direct = is_direct(model, web, *touch, uses);
        if (command->operation == OP_WRITE && use->is_written_by_launch)
            model->inputs.items[command->port].is_preserved = false;
        if (command->operation == OP_READ && web->is_resident && !use->is_named_by_untraced)
            keep_own_memory(arena, &model->allocations.items[web->allocation],
                            model->outputs.items[command->port].info.size);
    }
}

void update_bindings(struct arena *arena, struct analyzed_model *analyzed)
{
    thneed_model *model = &analyzed->model;
    struct arena scratch = {.exhausted = arena->exhausted};
    struct liveness liveness = liveness_find(&scratch, analyzed, NULL);
    web_list webs = webs_find(&scratch, &liveness);
    struct uses uses = {NEW(&scratch, struct allocation_use, model->allocations.count),
                        NEW(&scratch, size_t, model->views.count)};
    EACH (web, webs)
        note_uses(analyzed, web, &uses);
    EACH (web, webs)
        update_web(arena, model, web, &uses);
    arena_free(&scratch);
}

#include "replay/core/session.h"

static bool can_bypass(const thneed_model *model, const struct command *transfer, size_t allocation_index)
{
    const struct allocation *allocation = &model->allocations.items[allocation_index];
    bool is_write = transfer->operation == OP_WRITE;
    const struct port *port = &(is_write ? &model->inputs : &model->outputs)->items[transfer->port];
    const struct range *range = &allocation->ranges.items[0];
    if (transfer->phase || transfer->varying.count || port->info.size != allocation->size)
        return false;
    if (is_write)
        return port->is_preserved || allocation->access == ACCESS_READ;
    return range->size == allocation->size && range->role == ROLE_SCRATCH && !range->data.size;
}

thneed_status bypasses_find(thneed_session *session, size_t **found)
{
    const thneed_model *model = session->model;
    bool *is_named = NEW(&session->arena, bool, model->allocations.count);
    bool *is_ruled_out = NEW(&session->arena, bool, model->allocations.count);
    size_t *bypassable = *found = NEW(&session->arena, size_t, model->allocations.count);
    if (!is_named || !is_ruled_out || !bypassable)
        return FAIL_MEMORY();
    EACH (view, model->views) {
        const struct allocation *allocation = &model->allocations.items[view->allocation];
        is_ruled_out[view->allocation] |= view->size != allocation->size ||
                                          view->image.type != allocation->image.type ||
                                          session->placements[view->allocation].rotation;
    }
    for (size_t i = 0; i < model->allocations.count; i++)
        bypassable[i] = NONE;
    /* A write must be the allocation's first use, a read its last, and either its only transfer. */
    EACH (command, model->commands)
        for (size_t cursor = 0, view; (view = command_next_view(command, &cursor)) != NONE;) {
            size_t allocation = model->views.items[view].allocation, *transfer = &bypassable[allocation];
            bool is_transfer = command->operation == OP_WRITE || command->operation == OP_READ;
            bool is_written = command->operation != OP_LAUNCH && command->operation != OP_READ && cursor == 1;
            if (*transfer != NONE)
                is_ruled_out[allocation] |=
                    is_transfer || is_written || model->commands.items[*transfer].operation == OP_READ;
            else if (is_transfer)
                is_ruled_out[allocation] |=
                    (is_written && is_named[allocation]) || !can_bypass(model, command, allocation);
            *transfer = is_transfer ? INDEX_IN(model->commands, command) : *transfer;
            is_named[allocation] = true;
        }
    for (size_t i = 0; i < model->allocations.count; i++)
        bypassable[i] = is_ruled_out[i] ? NONE : bypassable[i];
    return THNEED_OK;
}

bool bypass_is_possible(const thneed_model *model, const size_t *bypassable, const struct command *transfer,
                        size_t view)
{
    const struct view *views = model->views.items;
    size_t allocation = views[view].allocation;
    if (!transfer->is_direct && bypassable[allocation] != INDEX_IN(model->commands, transfer))
        return false;
    if (model->stage_count == 1 && !model->entries.count)
        return true;
    /* Between two stages or entry points the caller may bind another object, or put its own to other use. */
    EACH (command, model->commands)
        for (size_t cursor = 0, other;
             (command->stage != transfer->stage || command->entry != transfer->entry) &&
             (other = command_next_view(command, &cursor)) != NONE;)
            if (transfer->is_direct ? other == view : views[other].allocation == allocation)
                return false;
    return true;
}

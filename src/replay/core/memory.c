#include "replay/core/memory.h"

thneed_status placements_create(thneed_session *session)
{
    session->placements = NEW(&session->arena, struct placement, session->model->allocations.count);
    if (!session->placements)
        return FAIL_MEMORY();
    EACH (rotation, session->model->rotations)
        ENUMERATE (index, member, *rotation)
            session->placements[*member] = (struct placement){rotation, .rotation_place = index};
    /* The first member keeps the entry point for all. */
    EACH (command, session->model->commands)
        EACH_VIEW (view, command) {
            const index_list *rotation =
                session->placements[session->model->views.items[view].allocation].rotation;
            if (rotation)
                session->placements[rotation->items[0]].entry = command->entry;
        }
    return THNEED_OK;
}

size_t session_memory_owner(const thneed_session *session, size_t allocation, size_t turn)
{
    const struct placement *placement = &session->placements[allocation];
    const index_list *rotation = placement->rotation;
    return rotation ? rotation->items[(placement->rotation_place + turn) % rotation->count] : allocation;
}

bool session_is_working_memory(const thneed_session *session, size_t allocation)
{
    const index_list *rotation = session->placements[allocation].rotation;
    for (size_t i = 0; i < (rotation ? rotation->count : 1); i++)
        if (allocation_role_size(
                &session->model->allocations.items[rotation ? rotation->items[i] : allocation], ROLE_SCRATCH))
            return true;
    return false;
}

static struct location locate(const thneed_session *session, size_t allocation, struct span span)
{
    const struct image_layout *image = &session->model->allocations.items[allocation].image;
    return (struct location){false, allocation,
                             image->type ? image_box(image) : linear_box(span.start, span_size(span))};
}

thneed_status session_read(thneed_session *session, size_t allocation, struct span span, void *bytes)
{
    return session->backend->read(session, locate(session, allocation, span), bytes, true);
}

thneed_status session_write(thneed_session *session, size_t allocation, struct span span, const void *bytes)
{
    return session->backend->write(session, locate(session, allocation, span), bytes, true);
}

thneed_status session_enqueue_read(thneed_session *session, size_t allocation, struct span span, void *bytes)
{
    return session->backend->read(session, locate(session, allocation, span), bytes, false);
}

thneed_status session_enqueue_write(thneed_session *session, size_t allocation, struct span span,
                                    const void *bytes)
{
    return session->backend->write(session, locate(session, allocation, span), bytes, false);
}

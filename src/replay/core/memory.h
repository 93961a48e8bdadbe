/* A session's memory as the present frame has it. Spans count from an allocation's start. */
#pragma once

#include "replay/core/session.h"

THNEED_CHECKED thneed_status placements_create(thneed_session *session);
/* How often the allocation's rotation has turned. */
static inline size_t session_memory_turn(const thneed_session *session, size_t allocation)
{
    const index_list *rotation = session->placements[allocation].rotation;
    return rotation ? session_turn(session, session->placements[rotation->items[0]].entry) : 0;
}

/* The allocation whose first memory this one has after so many turns. */
size_t session_memory_owner(const thneed_session *session, size_t allocation, size_t turn);
/* Whether the allocation's memory holds scratch in some frame. */
bool session_is_working_memory(const thneed_session *session, size_t allocation);

/* What must be moved to get at these bytes: an image only moves whole, and tightly packed. */
static inline struct span movable_span(const thneed_model *model, size_t allocation, struct span span)
{
    const struct allocation *whole = &model->allocations.items[allocation];
    return whole->image.type ? (struct span){0, whole->size} : span;
}

/* All of these move the movable span. Under an image that views a buffer, the buffer holds the truth. */
THNEED_CHECKED thneed_status session_read(thneed_session *session, size_t allocation, struct span span,
                                          void *bytes);
THNEED_CHECKED thneed_status session_write(thneed_session *session, size_t allocation, struct span span,
                                           const void *bytes);
/* The bytes belong to the session until it has been waited for. */
THNEED_CHECKED thneed_status session_enqueue_read(thneed_session *session, size_t allocation,
                                                  struct span span, void *bytes);
THNEED_CHECKED thneed_status session_enqueue_write(thneed_session *session, size_t allocation,
                                                   struct span span, const void *bytes);

static inline thneed_status session_read_allocation(thneed_session *session, size_t allocation, void *bytes)
{
    struct span all = {0, session->model->allocations.items[allocation].size};
    return session_read(session, allocation, all, bytes);
}

static inline thneed_status session_write_allocation(thneed_session *session, size_t allocation,
                                                     const void *bytes)
{
    struct span all = {0, session->model->allocations.items[allocation].size};
    return session_write(session, allocation, all, bytes);
}

/* As a kernel would see it, so from the caller's object where one is bound in the view's place. */
static inline thneed_status session_read_region(thneed_session *session, struct region region, void *bytes)
{
    return session->backend->read(session, (struct location){true, region.view, region.box}, bytes, true);
}

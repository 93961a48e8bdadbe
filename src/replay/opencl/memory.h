/* A model's allocations and views as memory objects, in one session. */
#pragma once

#include "replay/core/memory.h"
#include "replay/opencl/session.h"

/* Makes the storages that are missing, and the views. Needs the context's lock. */
THNEED_CHECKED thneed_status memory_allocate(struct opencl_session *session);
/* Frees the views, and all storages or only the working memory. No command may still be using them. */
void memory_release(struct opencl_session *session, bool all);

/* Both give the object for the present frame. */
static inline cl_mem allocation_object(const struct opencl_session *session, size_t allocation)
{
    return session->storages[session_memory_owner(&session->core, allocation, session->core.frame)].object;
}

static inline cl_mem view_object(const struct opencl_session *session, size_t view)
{
    const struct view_objects *objects = &session->views[view];
    cl_mem substitute = session->substitutes[view].object;
    return substitute ? substitute : objects->turns.items[session->core.frame % objects->turns.count];
}

static inline bool view_object_varies(const struct opencl_session *session, size_t view)
{
    return session->views[view].turns.count > 1 || session->substitutes[view].was_used;
}

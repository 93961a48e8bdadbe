/* The one executor: the runtime, the distiller and the toolbox all run models through a session. A back end
 * puts this struct at the start of its own. */
#pragma once

#include "replay/core/backend.h"

#include <stdatomic.h>

/* Where an allocation's memory comes from. */
struct placement {
    const index_list *rotation; /* NULL if the allocation keeps its memory */
    size_t rotation_place;
    bool is_shared; /* with the model's other sessions */
};

struct thneed_session {
    struct arena arena;
    const thneed_model *model;
    thneed_session_options options;
    const struct backend *backend;
    const struct target *device;
    bool reports_memory; /* when that runs out */

    struct placement *placements; /* for each allocation */

    const void **inputs; /* the caller's memory, or NULL */
    void **outputs;
    void **bound_inputs, **bound_outputs;      /* the caller's objects, which only the back end looks into */
    uint8_t **looped_inputs, **looped_outputs; /* our own memory, for the two ends of a closed loop */

    thneed_observer *observer;
    void *observer_data;
    const struct launch *observed; /* during the callback */

    size_t frame; /* frames completed */
    size_t next_stage, next_command;
    struct bytes parked; /* while the working memory is released, what it held that must survive */
    bool is_released, failed;
    atomic_bool is_in_call;
};

/* Wraps the body of a public call. */
#define GUARDED(session, call) (session_enter(session) ? session_leave(session, call) : THNEED_ERROR_USAGE)
bool session_enter(thneed_session *session);
THNEED_CHECKED thneed_status session_leave(thneed_session *session, thneed_status status);

/* Fails if anything that was enqueued did. */
THNEED_CHECKED thneed_status session_wait(thneed_session *session);
/* Weights are mappings of the file, so they change with it. */
THNEED_CHECKED thneed_status session_check_file(const thneed_session *session);

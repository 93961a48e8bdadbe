/* The one executor: the runtime, the distiller and the toolbox all run models through a session. A back end
 * puts this struct at the start of its own. */
#pragma once

#include "replay/core/backend.h"

#include <stdatomic.h>

/* Where an allocation's memory comes from. */
struct placement {
    const index_list *rotation; /* NULL if the allocation keeps its memory */
    size_t rotation_place;
    size_t entry;   /* whose runs turn the rotation */
    bool is_shared; /* with the model's other sessions */
};

/* An input that has a formula. */
struct derived {
    uint8_t *value;
    size_t count; /* a counter's x, before any restart in the present frame */
};

/* What an output got, and when. */
struct delivery {
    size_t length, frames; /* the latter counts up to and including that one */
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
    void **bound_inputs, **bound_outputs; /* the caller's objects, which only the back end looks into */
    uint8_t **looped_inputs,
        **looped_outputs; /* our own memory: the two ends of a closed loop, and what formulas read */
    entry_set *input_entries, *output_entries; /* those that use each port */
    struct derived *derived;                   /* for each input */
    struct delivery *deliveries;               /* for each output */
    bool has_numbers;                          /* formulas, limits or commands that vary */
    bool waits_always;                         /* since frames share memory of ours */
    bool is_reading;                           /* into looped_outputs, since the last wait */

    thneed_observer *observer;
    void *observer_data;
    const struct launch *observed; /* during the callback */
    bool is_watched;               /* a tool reads or writes its memory between commands */

    size_t frame;               /* frames completed */
    size_t pauses[MAX_ENTRIES]; /* those of them without each entry point */
    entry_set selection;        /* 0 follows the schedule */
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

/* The life of a session. */

/* For a back end, which has zeroed the session on the heap and then set its model, options, backend and
 * device. Whatever comes of this, thneed_session_destroy frees it. */
THNEED_CHECKED thneed_status session_start(thneed_session *session);

/* Also makes a new session ready. */
THNEED_CHECKED thneed_status session_reset(thneed_session *session);

/* Frames and stages. */

/* Of the present frame. 0 if there is no schedule, and the caller has chosen none. */
entry_set session_entries(const thneed_session *session);

/* The earlier frames that ran the entry point. */
static inline size_t session_turn(const thneed_session *session, size_t entry)
{
    return session->frame - session->pauses[entry];
}

bool session_runs_command(const thneed_session *session, const struct command *command);
/* After its commands, and for closed loops a wait. */
void session_end_frame(thneed_session *session);

/* Every stage in turn, with whatever the ports point at. */
THNEED_CHECKED thneed_status session_run_all_stages(thneed_session *session);
/* For callers that step through a frame themselves, and then end it. */
THNEED_CHECKED thneed_status session_enqueue_command(thneed_session *session, size_t command);

/* The two halves of running a frame that has one stage, for a back end that does more in between. */
THNEED_CHECKED thneed_status session_prepare_frame(thneed_session *session);
THNEED_CHECKED thneed_status session_submit_stage(thneed_session *session, bool waits);
/* Unless the status is THNEED_OK, waits for what still uses the caller's memory and demands a reset. Gives
 * the status. */
thneed_status session_abandon_if_failed(thneed_session *session, thneed_status status);

/* Fails after a failure, and takes the working memory again if it was released. */
THNEED_CHECKED thneed_status session_make_ready(thneed_session *session);

/* Waits for the launch that was just enqueued, and shows it to the session's observer. */
THNEED_CHECKED thneed_status observe_launch(thneed_session *session, size_t command,
                                            const struct launch *launch);

/* To the caller's callback, if there is one. options may be NULL. */
void write_log(const thneed_session_options *options, const char *format, ...) PRINTF_LIKE(2);

/* The memory report for a device, and what happens with it when memory runs out. In both, device may be
 * NULL, and gets the host's figures. */
THNEED_CHECKED thneed_status report_with_host(const thneed_model *model, struct device_facts *device,
                                              thneed_report_format format, char **report);
/* Adds the report to the thread's last error, and writes the dump. */
void explain_memory_failure(const thneed_model *model, struct device_facts *device,
                            const thneed_session_options *options);

/* Where the app gave a port an allocation of its own, the caller's object can take its place. */

/* Gives, for each allocation, the transfer that a bound object can stand in for, or NONE. */
THNEED_CHECKED thneed_status bypasses_find(thneed_session *session, size_t **bypassable);
/* Whether the caller's object may take the place of the view that this transfer names. */
bool bypass_is_possible(const thneed_model *model, const size_t *bypassable, const struct command *transfer,
                        size_t view);

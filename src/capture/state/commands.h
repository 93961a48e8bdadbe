/* The stream of commands, their bytes, and the events that stand for them. Every recorded command passes
 * through here, whatever call made it. All of this needs the recorder's lock. */
#pragma once

#include "serialize/journal/journal.h"

#include <CL/cl.h>

struct app_command {
    struct record_command record;
    const cl_event *wait_list;
    const struct record_argument *arguments; /* of a launch */
    size_t argument_count;
};

/* Gives the command's id, or 0 if memory ran out. The event may be NULL. */
uint64_t record_enqueued(const struct app_command *command, const cl_event *event);
/* For what the host did without a command. */
uint64_t record_host_access(enum command_type type, struct record_region region, enum crossing crossing,
                            uint64_t blob, uint64_t previous);
void record_data(uint64_t command, uint64_t blob, uint64_t previous);

void record_user_event(cl_event event);
void record_user_event_set(cl_event event);
/* False if it is no user event, or was set before. */
bool is_unset_user_event(cl_event event);
bool any_user_event_is_unset(void);

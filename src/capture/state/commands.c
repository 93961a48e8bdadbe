#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>
#include <string.h>

struct known_event {
    uint64_t command;
    bool is_unset; /* a user event */
};

static struct registry events;
static uint64_t command_count;
static size_t unset_user_events;

/* The size includes the ids and the arguments that follow the record. */
static uint64_t append_command(const struct record_command *record, size_t size)
{
    journal_append(&journal, RECORD_COMMAND, record, size);
    return ++command_count;
}

void record_data(uint64_t command, uint64_t blob, uint64_t previous)
{
    RECORD(RECORD_DATA, (struct record_data){command, blob, previous});
}

static void remember_event(cl_event event, uint64_t command, bool is_unset)
{
    struct known_event *known = registry_get(&events, event, sizeof *known);
    if (known)
        *known = (struct known_event){command, is_unset};
}

static struct known_event find_event(cl_event event)
{
    const struct known_event *known = registry_find(&events, event);
    return known ? *known : (struct known_event){0};
}

uint64_t record_enqueued(const struct app_command *command, const cl_event *event)
{
    size_t wait_count = command->record.wait_count;
    size_t arguments_size = command->argument_count * sizeof *command->arguments;
    size_t size = sizeof command->record + wait_count * sizeof(uint64_t) + arguments_size;
    struct record_command *record = recorder_check(malloc(size));
    if (!record)
        return 0;
    *record = command->record;
    uint64_t *waits = (uint64_t *)(record + 1);
    for (size_t i = 0; i < wait_count; i++)
        waits[i] = find_event(command->wait_list[i]).command;
    if (arguments_size)
        memcpy(waits + wait_count, command->arguments, arguments_size);
    uint64_t id = append_command(record, size);
    free(record);
    if (event)
        remember_event(*event, id, false);
    return id;
}

uint64_t record_host_access(enum command_type type, struct record_region region, enum crossing crossing,
                            uint64_t blob, uint64_t previous)
{
    struct record_command record = {.type = type, .source = region, .target = region, .crossing = crossing};
    uint64_t command = append_command(&record, sizeof record);
    record_data(command, blob, previous);
    return command;
}

void record_user_event(cl_event event)
{
    struct record_command record = {.type = COMMAND_USER_EVENT};
    remember_event(event, append_command(&record, sizeof record), true);
    unset_user_events++;
}

void record_user_event_set(cl_event event)
{
    uint64_t command = find_event(event).command;
    RECORD(RECORD_USER_EVENT_SET, (struct record_command_id){command});
    remember_event(event, command, false);
    unset_user_events--;
}

bool is_unset_user_event(cl_event event)
{
    return find_event(event).is_unset;
}

bool any_user_event_is_unset(void)
{
    return unset_user_events > 0;
}

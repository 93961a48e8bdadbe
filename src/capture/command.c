#include "capture/completion.h"
#include "capture/queues.h"

#include <stdlib.h>
#include <string.h>

struct named_event {
    uint64_t command;
    bool is_unset; /* a user event */
};

static struct registry events;
static uint64_t command_count;
static size_t unset_user_events;

static uint64_t append_command(const struct record_command *record, size_t size)
{
    journal_append(&journal, RECORD_COMMAND, record, size);
    return ++command_count;
}

static void name_event(cl_event event, struct named_event name)
{
    struct named_event *entry = registry_get(&events, event, sizeof *entry);
    if (entry)
        *entry = name;
}

static uint64_t command_of(cl_event event)
{
    const struct named_event *name = registry_find(&events, event);
    return name ? name->command : 0;
}

uint64_t record_host_access(enum command_type type, struct record_region region, enum crossing crossing,
                            uint64_t blob, uint64_t previous)
{
    struct record_command record = {.type = type, .source = region, .target = region, .crossing = crossing};
    uint64_t command = append_command(&record, sizeof record);
    RECORD(RECORD_DATA, (struct record_data){command, blob, previous});
    return command;
}

void record_user_event(cl_event event)
{
    struct record_command record = {.type = COMMAND_USER_EVENT};
    name_event(event, (struct named_event){append_command(&record, sizeof record), true});
    unset_user_events++;
}

bool is_unset_user_event(cl_event event)
{
    const struct named_event *name = registry_find(&events, event);
    return name && name->is_unset;
}

void record_user_event_set(cl_event event)
{
    RECORD(RECORD_USER_EVENT_SET, (struct record_command_id){command_of(event)});
    name_event(event, (struct named_event){command_of(event), false});
    unset_user_events--;
}

bool user_events_are_unset(void)
{
    return unset_user_events > 0;
}

void call_needs_event(struct call *call)
{
    call->needs_event = true;
    if (!call->event)
        call->event = &call->own_event;
}

static void use_window(struct call *call, struct window *window)
{
    struct window_use *use = RECORDER_APPEND(call->uses);
    if (!use)
        return;
    use->window = window;
    call_needs_event(call);
    if (window->users++ > 0 || !window->open || window->map_flags == CL_MAP_READ)
        return;
    uint64_t previous = window->blob;
    window->blob = host_snapshot(&window->host);
    use->write = record_host_access(COMMAND_WRITE, window->region, CROSSING_SHARED, window->blob, previous);
}

static void use_windows(struct call *call, cl_mem handle, struct span range, bool maps_too)
{
    const struct memory_object *object = memory_find(handle);
    if (!object)
        return;
    struct span span = {add_sizes(object->span.start, range.start),
                        min_size(add_sizes(object->span.start, range.end), object->span.end)};
    for (struct window *window = object->root->windows; window; window = window->next)
        if (spans_overlap(window->span, span) && (maps_too || !window->map_flags))
            use_window(call, window);
}

void call_uses(struct call *call, cl_mem handle)
{
    call_uses_range(call, handle, 0, SIZE_MAX);
}

void call_uses_range(struct call *call, cl_mem handle, size_t offset, size_t size)
{
    use_windows(call, handle, (struct span){offset, add_sizes(offset, size)}, true);
}

void call_uses_host_pointer(struct call *call, cl_mem handle)
{
    use_windows(call, handle, (struct span){0, SIZE_MAX}, false);
}

bool call_succeeded(struct call *call, cl_int code)
{
    if (code == CL_SUCCESS) {
        describe_queue(call->queue, &call->record);
        if (call->needs_event)
            call->held = event_hold(*call->event, call->own_event != NULL);
    } else if (call->own_event) {
        driver.clReleaseEvent(call->own_event); /* of a blocking command that was enqueued and then failed */
    }
    if (!recorder_enter()) {
        event_drop(call->held);
        take_completed();
        return false;
    }
    if (code == CL_SUCCESS)
        return true;
    EACH (use, call->uses)
        leave_window(use->window, false);
    recorder_leave();
    if (code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        refuse_if_failed(code);
    return false;
}

const struct memory_object *call_object(cl_mem handle)
{
    const struct memory_object *object = memory_find(handle);
    if (!object)
        recorder_refuse("a memory object that it had released, or that no recorded call made");
    return object;
}

void call_record(struct call *call, const struct record_argument *arguments, size_t argument_count)
{
    call->record.wait_count = call->wait_list ? call->wait_count : 0;
    size_t size =
        sizeof call->record + call->record.wait_count * sizeof(uint64_t) + argument_count * sizeof *arguments;
    struct record_command *record = recorder_check(malloc(size));
    if (!record)
        return;
    *record = call->record;
    uint64_t *waits = (uint64_t *)(record + 1);
    for (size_t i = 0; i < record->wait_count; i++)
        waits[i] = command_of(call->wait_list[i]);
    if (argument_count)
        memcpy(waits + record->wait_count, arguments, argument_count * sizeof *arguments);
    call->id = append_command(record, size);
    free(record);
    if (call->event)
        name_event(*call->event, (struct named_event){call->id, false});
}

void call_end(struct call *call, bool blocking)
{
    EACH (use, call->uses)
        expect_window_idle(call, *use);
    recorder_leave();
    event_drop(call->held);
    if (blocking)
        take_completed();
}

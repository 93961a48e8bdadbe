#include "capture/completion.h"

#include <stdlib.h>

enum awaited { AWAIT_READ, AWAIT_RELAYED_WRITE, AWAIT_GATED_WRITE, AWAIT_MAP, AWAIT_WINDOW_IDLE };

struct expectation {
    struct expectation *next;
    enum awaited awaited;
    cl_event event;
    uint64_t command; /* that the bytes belong to; 0 if they are no longer wanted */
    struct host_memory host;
    struct window *window;
};

static struct expectation *expectations, **last_link = &expectations;
static size_t reads_in_flight;

static void record_data(uint64_t command, uint64_t blob, uint64_t previous)
{
    RECORD(RECORD_DATA, (struct record_data){command, blob, previous});
}

static void expect(const struct call *call, struct expectation wanted)
{
    struct expectation *expectation = recorder_check(malloc(sizeof *expectation));
    if (!expectation)
        return;
    *expectation = wanted;
    expectation->event = *call->event;
    driver.clRetainEvent(expectation->event);
    reads_in_flight += wanted.awaited == AWAIT_READ;
    *last_link = expectation;
    last_link = &expectation->next;
}

void expect_read(struct call *call, struct host_memory host, bool blocking)
{
    /* Whatever else was bound for this memory will be overwritten before anyone can see it. */
    for (struct expectation *other = expectations; other; other = other->next)
        if (other->awaited <= AWAIT_GATED_WRITE && host_overlaps(&other->host, &host))
            other->command = 0;
    if (blocking)
        record_data(call->id, host_snapshot(&host), 0);
    else
        expect(call, (struct expectation){.awaited = AWAIT_READ, .command = call->id, .host = host});
}

bool write_may_be_late(void)
{
    return reads_in_flight > 0 || user_events_are_unset();
}

void expect_write(struct call *call, struct host_memory host, bool blocking)
{
    bool can_wait = !blocking && call->event;
    for (struct expectation *other = expectations; call->event && other; other = other->next)
        if (other->awaited == AWAIT_READ && host_overlaps(&other->host, &host)) {
            expect(call,
                   (struct expectation){.awaited = AWAIT_RELAYED_WRITE, .command = call->id, .host = host});
            return;
        }
    record_data(call->id, host_snapshot(&host), 0);
    if (can_wait && user_events_are_unset())
        expect(call, (struct expectation){.awaited = AWAIT_GATED_WRITE, .command = call->id, .host = host});
}

static void open_map(uint64_t command, struct window *window)
{
    window->open = true;
    if (window->map_flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return;
    window->blob = host_snapshot(&window->host);
    record_data(command, window->blob, 0);
}

void expect_map(struct call *call, struct window *window, bool blocking)
{
    if (blocking)
        open_map(call->id, window);
    else
        expect(call, (struct expectation){.awaited = AWAIT_MAP, .command = call->id, .window = window});
}

void expect_window_idle(struct call *call, struct window_use use)
{
    expect(call, (struct expectation){.awaited = AWAIT_WINDOW_IDLE,
                                      .command = user_events_are_unset() ? use.write : 0,
                                      .host = use.window->host,
                                      .window = use.window});
}

static void look_through(struct window *window)
{
    uint64_t previous = window->blob;
    window->blob = host_snapshot(&window->host);
    record_host_access(COMMAND_READ, window->region, CROSSING_SHARED, window->blob, previous);
}

static void fulfil(const struct expectation *expectation)
{
    struct window *window = expectation->window;
    reads_in_flight -= expectation->awaited == AWAIT_READ;
    if (expectation->awaited == AWAIT_WINDOW_IDLE && --window->users == 0 && window->open)
        look_through(window);
    else if (expectation->awaited == AWAIT_MAP && window->host.base)
        open_map(expectation->command, window);
    else if (expectation->awaited <= AWAIT_RELAYED_WRITE && expectation->command)
        record_data(expectation->command, host_snapshot(&expectation->host), 0);
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    cl_int code =
        driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return code == CL_SUCCESS ? status : code;
}

static struct expectation *unlink_completed(void)
{
    struct expectation *completed = NULL, **link = &expectations;
    while (*link) {
        struct expectation *expectation = *link;
        cl_int status = status_of(expectation->event);
        if (status > CL_COMPLETE) {
            link = &expectation->next;
            continue;
        }
        if (status < 0)
            recorder_refuse("a command that failed on the device (%d)", status);
        else
            fulfil(expectation);
        *link = expectation->next;
        expectation->next = completed;
        completed = expectation;
    }
    last_link = link;
    return completed;
}

void take_completed(void)
{
    if (!recorder_enter())
        return;
    struct expectation *completed = unlink_completed();
    recorder_checkpoint();
    recorder_leave();
    /* Outside the lock: releasing an event can run the app's callbacks. */
    while (completed) {
        struct expectation *next = completed->next;
        driver.clReleaseEvent(completed->event);
        free(completed);
        completed = next;
    }
}

void retake_gated_writes(void)
{
    if (!recorder_enter())
        return;
    for (struct expectation *write = expectations; write; write = write->next) {
        bool gated = write->awaited == AWAIT_GATED_WRITE ||
                     (write->awaited == AWAIT_WINDOW_IDLE && write->window->open);
        if (!gated || !write->command || status_of(write->event) < CL_SUBMITTED)
            continue;
        uint64_t blob = host_snapshot(&write->host);
        if (write->window && blob == write->window->blob)
            continue;
        record_data(write->command, blob, write->window ? write->window->blob : 0);
        if (write->window)
            write->window->blob = blob;
    }
    recorder_leave();
}

void close_windows(const struct memory_object *object)
{
    if (!object->root || !recorder_enter())
        return;
    for (struct window *window = object->root->windows; window; window = window->next) {
        if (window->region.memory != object->id)
            continue;
        /* A map's memory is the driver's, and may be gone already. */
        if (window->users > 0 && window->open && !window->map_flags)
            look_through(window);
        window->open = false;
    }
    recorder_leave();
}

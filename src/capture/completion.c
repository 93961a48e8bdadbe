#include "capture/completion.h"

#include <stdlib.h>

enum awaited {
    AWAIT_READ,
    AWAIT_RELAYED_WRITE, /* of bytes that a read or a map has yet to bring */
    AWAIT_GATED_WRITE,   /* perhaps behind a user event, so the app may still fill in its bytes */
    AWAIT_MAP,
    AWAIT_ENDED_MAP, /* unmapped before it completed */
    AWAIT_WINDOW_IDLE
};

struct expectation {
    struct expectation *next;
    enum awaited awaited;
    struct held_event *held;
    uint64_t command; /* that the bytes belong to; 0 if they are no longer wanted */
    struct host_memory host;
    struct window *window; /* for a map that has ended, the host pointer behind it */
};

static struct expectation *expectations, **last_link = &expectations;
static atomic_size_t expectation_count;
static size_t arrivals_in_flight;

/* Whether the command fills host memory. */
static bool is_arrival(const struct expectation *expectation)
{
    return expectation->awaited == AWAIT_READ || expectation->awaited == AWAIT_MAP;
}

/* Whether it is a read or a write whose bytes are still wanted, and lie in that memory. */
static bool transfers_through(const struct expectation *expectation, const struct host_memory *host)
{
    enum awaited awaited = expectation->awaited;
    return (awaited == AWAIT_READ || awaited == AWAIT_RELAYED_WRITE || awaited == AWAIT_GATED_WRITE) &&
           expectation->command && host_overlaps(&expectation->host, host);
}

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
    expectation->held = call->held;
    call->held->holders++;
    expectation_count++;
    arrivals_in_flight += is_arrival(expectation);
    *last_link = expectation;
    last_link = &expectation->next;
}

void expect_read(struct call *call, struct host_memory host, bool blocking)
{
    /* Whatever else was bound for this memory will be overwritten before anyone can see it. */
    for (struct expectation *other = expectations; other; other = other->next) {
        if (!transfers_through(other, &host))
            continue;
        if (other->awaited == AWAIT_READ && !host_covers(&host, &other->host))
            recorder_refuse(
                "a read that overwrites part of an earlier one before the app has waited for that");
        other->command = 0;
    }
    if (blocking)
        record_data(call->id, host_snapshot(&host), 0);
    else
        expect(call, (struct expectation){.awaited = AWAIT_READ, .command = call->id, .host = host});
}

bool write_may_be_late(void)
{
    return arrivals_in_flight > 0 || user_events_are_unset();
}

void expect_write(struct call *call, struct host_memory host, bool blocking)
{
    bool can_wait = !blocking && call->held;
    for (struct expectation *other = expectations; can_wait && other; other = other->next)
        if (is_arrival(other) && host_overlaps(&other->host, &host)) {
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
        expect(call, (struct expectation){
                         .awaited = AWAIT_MAP, .command = call->id, .host = window->host, .window = window});
}

void expect_window_idle(struct call *call, struct window_use use)
{
    expect(call, (struct expectation){.awaited = AWAIT_WINDOW_IDLE,
                                      .command = user_events_are_unset() ? use.write : 0,
                                      .host = use.window->host,
                                      .window = use.window});
}

void expect_no_more_of(const struct window *map, struct window *host_pointer)
{
    for (struct expectation *other = expectations; other; other = other->next) {
        if (other->awaited == AWAIT_MAP && other->window == map) {
            other->awaited = AWAIT_ENDED_MAP;
            other->window = map->map_flags == CL_MAP_READ ? host_pointer : NULL;
            arrivals_in_flight--;
        }
        if (!transfers_through(other, &map->host))
            continue;
        if (other->awaited == AWAIT_GATED_WRITE)
            record_data(other->command, host_snapshot(&other->host), 0);
        else
            recorder_refuse("a map that ends before a transfer through its memory has");
        other->command = 0;
    }
}

static void look_through(struct window *window)
{
    uint64_t previous = window->blob;
    window->blob = host_snapshot(&window->host);
    record_host_access(COMMAND_READ, window->region, CROSSING_SHARED, window->blob, previous);
}

void leave_window(struct window *window, bool was_used)
{
    window->owes_look |= was_used;
    if (--window->users > 0)
        return;
    if (window->owes_look && window->open)
        look_through(window);
    window->owes_look = false;
}

static void fulfil(const struct expectation *expectation)
{
    bool has_bytes_now = expectation->awaited == AWAIT_READ || expectation->awaited == AWAIT_RELAYED_WRITE;
    if (expectation->awaited == AWAIT_WINDOW_IDLE)
        leave_window(expectation->window, true);
    else if (expectation->awaited == AWAIT_MAP)
        open_map(expectation->command, expectation->window);
    else if ((has_bytes_now && expectation->command) ||
             (expectation->awaited == AWAIT_ENDED_MAP && expectation->window && expectation->window->open))
        record_data(expectation->command, host_snapshot(&expectation->host), 0);
}

/* What the driver has told the app is believed, even if the event's status lags behind. */
static void poll_events(cl_event known_complete)
{
    if (expectation_count == 0 || !recorder_enter())
        return;
    size_t count = 0;
    struct held_event **events = recorder_check(calloc(expectation_count + 1, sizeof(struct held_event *)));
    for (struct expectation *other = expectations; events && other; other = other->next)
        if (count == 0 || events[count - 1] != other->held)
            (events[count++] = other->held)->holders++;
    recorder_leave();
    for (size_t i = 0; i < count; i++) {
        if (events[i]->event == known_complete)
            events[i]->has_started = events[i]->is_complete = true;
        event_poll(events[i]);
        event_drop(events[i]);
    }
    free(events);
}

/* All of them, once the recording is over. */
static struct expectation *unlink_completed(void)
{
    struct expectation *completed = NULL, **link = &expectations;
    while (*link) {
        struct expectation *expectation = *link;
        if (!expectation->held->is_complete && !recorder_is_over()) {
            link = &expectation->next;
            continue;
        }
        if (!recorder_is_over())
            fulfil(expectation);
        arrivals_in_flight -= is_arrival(expectation);
        expectation_count--;
        *link = expectation->next;
        expectation->next = completed;
        completed = expectation;
    }
    last_link = link;
    return completed;
}

void take_completed_with(cl_event known_complete)
{
    poll_events(known_complete);
    do {
        if (!(expectation_count ? recorder_enter_even_if_over() : recorder_enter()))
            return;
        struct expectation *completed = unlink_completed();
        recorder_checkpoint();
        recorder_leave();
        while (completed) {
            struct expectation *next = completed->next;
            event_drop(completed->held);
            free(completed);
            completed = next;
        }
    } while (recorder_is_over());
}

void take_completed(void)
{
    take_completed_with(NULL);
}

void retake_gated_writes(void)
{
    poll_events(NULL);
    if (!recorder_enter())
        return;
    for (struct expectation *write = expectations; write; write = write->next) {
        bool gated = write->awaited == AWAIT_GATED_WRITE ||
                     (write->awaited == AWAIT_WINDOW_IDLE && write->window->open);
        if (!gated || !write->command || write->held->has_started)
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

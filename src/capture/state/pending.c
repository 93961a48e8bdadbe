#include "capture/state/in_flight.h"
#include "capture/state/recording.h"

#include <stdlib.h>

enum pending_kind {
    PENDING_READ,
    PENDING_CHAINED_WRITE, /* of bytes that a read or a map has yet to bring */
    PENDING_BLOCKED_WRITE, /* perhaps behind a user event, so the app may still fill in its bytes */
    PENDING_MAP,
    PENDING_ENDED_MAP, /* unmapped before it completed */
    PENDING_VIEW_USE
};

struct pending {
    enum pending_kind kind;
    uint64_t command; /* that the bytes belong to; 0 if they are no longer wanted */
    struct host_memory host;
    struct host_view *view; /* for a map that has ended, the host pointer behind it */
    struct retained_event *event;
    struct pending *next;
};

static struct pending *oldest, **last_link = &oldest;
static atomic_size_t pending_count;
static size_t downloads_in_flight;

static bool is_download(const struct pending *pending)
{
    return pending->kind == PENDING_READ || pending->kind == PENDING_MAP;
}

/* Whether it is a read or a write whose bytes are still wanted, and lie in that memory. */
static bool transfers_through(const struct pending *pending, const struct host_memory *host)
{
    enum pending_kind kind = pending->kind;
    return (kind == PENDING_READ || kind == PENDING_CHAINED_WRITE || kind == PENDING_BLOCKED_WRITE) &&
           pending->command && host_overlaps(&pending->host, host);
}

static void take_transfer(uint64_t command, struct host_memory host, bool is_read)
{
    take_bytes(command, &(struct look){host, is_read, .is_asked_for = true});
}

static void add_pending(struct retained_event *event, enum pending_kind kind, uint64_t command,
                        struct host_memory host, struct host_view *view)
{
    struct pending *pending = recorder_check(malloc(sizeof *pending));
    if (!pending)
        return;
    *pending = (struct pending){kind, command, host, view_hold(view), event, NULL};
    event->references++;
    pending_count++;
    downloads_in_flight += is_download(pending);
    *last_link = pending;
    last_link = &pending->next;
}

void expect_read(const struct enqueued *command, struct host_memory host)
{
    /* Whatever else was bound for this memory will be overwritten before anyone can see it. */
    for (struct pending *other = oldest; other; other = other->next) {
        if (!transfers_through(other, &host))
            continue;
        if (other->kind == PENDING_READ && !host_covers(&host, &other->host))
            recorder_refuse(
                WAIT_FIRST,
                "a read that overwrites part of an earlier one before the app has waited for that");
        other->command = 0;
    }
    if (command->blocking)
        take_transfer(command->serial, host, true);
    else
        add_pending(command->event, PENDING_READ, command->serial, host, NULL);
}

bool write_may_be_late(void)
{
    return downloads_in_flight > 0 || any_user_event_is_unset();
}

void expect_write(const struct enqueued *command, struct host_memory host)
{
    bool can_wait = !command->blocking && command->event;
    for (struct pending *other = oldest; can_wait && other; other = other->next)
        if (is_download(other) && host_overlaps(&other->host, &host)) {
            add_pending(command->event, PENDING_CHAINED_WRITE, command->serial, host, NULL);
            return;
        }
    take_transfer(command->serial, host, false);
    if (can_wait && any_user_event_is_unset())
        add_pending(command->event, PENDING_BLOCKED_WRITE, command->serial, host, NULL);
}

static void open_map(uint64_t command, struct host_view *map)
{
    map->open = true;
    if (map->map_flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return;
    struct look look = view_look(map, COMMAND_READ);
    look.previous = NULL;
    look.is_asked_for = true;
    map->bytes = take_bytes(command, &look);
}

void expect_map(const struct enqueued *command, struct host_view *map)
{
    if (command->blocking)
        open_map(command->serial, map);
    else
        add_pending(command->event, PENDING_MAP, command->serial, map->host, map);
}

void expect_end_of_use(const struct enqueued *command, struct host_view *view, uint64_t write)
{
    add_pending(command->event, PENDING_VIEW_USE, any_user_event_is_unset() ? write : 0, view->host, view);
}

void expect_no_more_of(const struct host_view *map, struct host_view *host_pointer)
{
    for (struct pending *other = oldest; other; other = other->next) {
        if (other->kind == PENDING_MAP && other->view == map) {
            other->kind = PENDING_ENDED_MAP;
            view_let_go(other->view);
            other->view = view_hold(map->map_flags == CL_MAP_READ ? host_pointer : NULL);
            downloads_in_flight--;
        }
        if (!transfers_through(other, &map->host))
            continue;
        if (other->kind == PENDING_BLOCKED_WRITE)
            take_transfer(other->command, other->host, false);
        else
            recorder_refuse(WAIT_FIRST, "a map that ends before a transfer through its memory has");
        other->command = 0;
    }
}

static void complete(const struct pending *pending)
{
    bool has_bytes_now = pending->kind == PENDING_READ || pending->kind == PENDING_CHAINED_WRITE;
    if (pending->kind == PENDING_VIEW_USE)
        view_end_use(pending->view, true);
    else if (pending->kind == PENDING_MAP)
        open_map(pending->command, pending->view);
    else if ((has_bytes_now && pending->command) ||
             (pending->kind == PENDING_ENDED_MAP && pending->view && pending->view->open))
        take_transfer(pending->command, pending->host, pending->kind != PENDING_CHAINED_WRITE);
}

/* What the driver has told the app is believed, even if the event's status lags behind. */
static void poll_events(cl_event known_complete)
{
    if (pending_count == 0 || !recorder_enter())
        return;
    size_t count = 0;
    struct retained_event **events = recorder_check(calloc(pending_count + 1, sizeof *events));
    for (struct pending *pending = oldest; events && pending; pending = pending->next)
        if (count == 0 || events[count - 1] != pending->event)
            (events[count++] = pending->event)->references++;
    recorder_leave();
    for (size_t i = 0; i < count; i++) {
        if (events[i]->handle == known_complete)
            events[i]->has_started = events[i]->is_complete = true;
        event_poll(events[i]);
        event_release(events[i]);
    }
    free(events);
}

/* All of them, once the recording is over. */
static struct pending *unlink_completed(void)
{
    struct pending *completed = NULL, **link = &oldest;
    while (*link) {
        struct pending *pending = *link;
        if (!pending->event->is_complete && !recorder_is_over()) {
            link = &pending->next;
            continue;
        }
        if (!recorder_is_over())
            complete(pending);
        view_let_go(pending->view);
        downloads_in_flight -= is_download(pending);
        pending_count--;
        *link = pending->next;
        pending->next = completed;
        completed = pending;
    }
    last_link = link;
    return completed;
}

void collect_completed(cl_event known_complete)
{
    if (pending_count == 0 && !recorder_needs_checkpoint())
        return;
    poll_events(known_complete);
    /* If a pass ends the recording, one more releases what is left. */
    while (pending_count ? recorder_enter_even_if_over() : recorder_enter()) {
        struct pending *completed = unlink_completed();
        recorder_checkpoint();
        recorder_leave();
        for (struct pending *next; completed; completed = next) {
            next = completed->next;
            event_release(completed->event);
            free(completed);
        }
        if (!recorder_is_over())
            return;
    }
}

void retake_blocked_writes(void)
{
    poll_events(NULL);
    if (!recorder_enter())
        return;
    for (struct pending *write = oldest; write; write = write->next) {
        bool is_blocked =
            write->kind == PENDING_BLOCKED_WRITE || (write->kind == PENDING_VIEW_USE && write->view->open);
        if (!is_blocked || !write->command || write->event->has_started)
            continue;
        if (!write->view) {
            take_transfer(write->command, write->host, false);
            continue;
        }
        struct host_bytes now = write->view->bytes;
        renew_digest(&write->host, &now);
        struct look look = view_look(write->view, COMMAND_WRITE);
        if (now.words[DATA_DIGEST] != write->view->bytes.words[DATA_DIGEST])
            write->view->bytes = take_bytes(write->command, &look);
    }
    recorder_leave();
}

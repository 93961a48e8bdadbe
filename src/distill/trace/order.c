/* A command can wait only for one that was enqueued before it, so the journal's order is one in which the
 * commands could have run. The exception is a user event, which holds commands back while later ones overtake
 * them. */
#include "distill/trace/trace.h"

/* Positions in the journal from which commands on a queue can run. */
struct queue {
    size_t all;     /* for one that follows everything before it */
    size_t barrier; /* for any */
};

static size_t wait_in_queue(struct queue *queue, const struct record_command *record, size_t from)
{
    bool orders = record->type == COMMAND_MARKER || record->type == COMMAND_BARRIER;
    bool follows_all = record->in_order || (orders && record->wait_count == 0);
    from = max_size(from, follows_all ? queue->all : queue->barrier);
    queue->all = max_size(queue->all, from);
    if (record->type == COMMAND_BARRIER)
        queue->barrier = from;
    return from;
}

event_list order_commands(struct arena *arena, const queued_list *commands)
{
    struct placed_event *starts = NEW(arena, struct placed_event, commands->count);
    LIST(struct queue) queues = {0};
    struct table queue_by_handle = {0};
    EACH (command, *commands) {
        const struct record_command *record = command->record;
        size_t index = INDEX_IN(*commands, command);
        size_t from = record->type == COMMAND_USER_EVENT ? command->set_at : command->position;
        for (size_t i = 0; i < record->wait_count; i++)
            if (command->waits[i] > 0 && command->waits[i] <= index)
                from = max_size(from, starts[command->waits[i] - 1].place);
        if (record->queue) {
            size_t queue = table_get(&queue_by_handle, record->queue);
            if (queue == NONE) {
                table_set(&queue_by_handle, arena, record->queue, queue = queues.count);
                APPEND(arena, queues);
            }
            from = wait_in_queue(&queues.items[queue], record, from);
        }
        starts[index] = (struct placed_event){from, command->position, command->event};
    }
    return sort_events(arena, starts, commands->count);
}

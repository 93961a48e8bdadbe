#include "distill/trace/trace.h"

thneed_status state_uploads(struct trace *trace, const index_list *uploads, enum stated_use use)
{
    EACH (upload, *uploads) {
        if (*upload >= trace->uploads.count)
            return FAIL(THNEED_ERROR_USAGE,
                        "there is no upload%zu: the journal has %zu uploads, counted from 0", *upload,
                        trace->uploads.count);
        trace->uploads.items[*upload]->stated = use;
    }
    return THNEED_OK;
}

static void pair_transfers(event_list *ours, const event_list *theirs)
{
    for (size_t i = 0; i < min_size(ours->count, theirs->count); i++) {
        struct event *event = ours->items[i];
        const struct event *counterpart = theirs->items[i];
        if (event->command.operation != counterpart->command.operation ||
            event->data.size != counterpart->data.size)
            continue;
        event->counterpart = counterpart;
        if (event->command.operation == OP_WRITE && !(is_unchanged(event) && is_unchanged(counterpart)))
            event->stated = bytes_equal(event->data, counterpart->data) ? STATED_WEIGHT : STATED_INPUT;
    }
}

thneed_status pair_runs(struct trace *trace, const struct trace *second)
{
    bool any_differs = false;
    for (size_t i = 0; i < min_size(trace->operations.count, second->operations.count); i++) {
        struct event *operation = trace->operations.items[i];
        const struct event *counterpart = operation->counterpart = second->operations.items[i];
        if (operation->signature != counterpart->signature)
            return FAIL(THNEED_ERROR_USAGE,
                        "the two journals are not of the same work: command %zu is a %s in one, and "
                        "a different %s in the other",
                        i, describe_operation(operation).text, describe_operation(counterpart).text);
        pair_transfers(&operation->before, &counterpart->before);
        pair_transfers(&operation->after, &counterpart->after);
        any_differs |= scalars_differ_in_second_run(operation);
    }
    EACH (upload, trace->uploads)
        any_differs |= (*upload)->stated == STATED_INPUT;
    return any_differs
               ? THNEED_OK
               : FAIL(THNEED_ERROR_USAGE, "the two runs had the same data, expected different inputs");
}

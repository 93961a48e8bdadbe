/* What the user or a second run says about which uploads are inputs. */
#include "distill/worker.h"

static thneed_status set_verdicts(struct trace *trace, const index_list *uploads, enum verdict verdict)
{
    EACH (upload, *uploads) {
        if (*upload >= trace->uploads.count)
            return FAIL(THNEED_ERROR_USAGE,
                        "there is no upload%zu: the journal has %zu uploads, counted from 0", *upload,
                        trace->uploads.count);
        trace->uploads.items[*upload]->verdict = verdict;
    }
    return THNEED_OK;
}

static void pair_transfers(event_list *ours, const event_list *theirs)
{
    for (size_t i = 0; i < min_size(ours->count, theirs->count); i++) {
        struct event *event = ours->items[i];
        const struct event *twin = theirs->items[i];
        if (event->command.operation != twin->command.operation || event->data.size != twin->data.size)
            continue;
        event->twin = twin;
        if (event->command.operation == OP_WRITE && !(is_unchanged(event) && is_unchanged(twin)))
            event->verdict = bytes_equal(event->data, twin->data) ? VERDICT_WEIGHT : VERDICT_INPUT;
    }
}

static thneed_status pair_runs(struct trace *trace, const struct trace *second)
{
    bool any_differs = false;
    for (size_t i = 0; i < min_size(trace->operations.count, second->operations.count); i++) {
        struct event *operation = trace->operations.items[i];
        const struct event *twin = operation->twin = second->operations.items[i];
        if (operation->token != twin->token)
            return FAIL(THNEED_ERROR_USAGE,
                        "the two journals are not of the same work: command %zu is a %s in one, and "
                        "a different %s in the other",
                        i, describe_operation(trace->arena, operation),
                        describe_operation(trace->arena, twin));
        pair_transfers(&operation->before, &twin->before);
        pair_transfers(&operation->after, &twin->after);
        for (size_t j = 0;
             operation->command.operation == OP_LAUNCH && j < operation->command.launch.arguments.count; j++)
            any_differs |= scalar_differs_from_twin(operation, j);
    }
    EACH (upload, trace->uploads)
        any_differs |= (*upload)->verdict == VERDICT_INPUT;
    return any_differs
               ? THNEED_OK
               : FAIL(THNEED_ERROR_USAGE, "the two runs had the same data, expected different inputs");
}

thneed_status apply_corrections(const struct distill_options *options, struct trace *trace,
                                struct trace *second_run)
{
    if (second_run)
        TRY(pair_runs(trace, second_run));
    TRY(set_verdicts(trace, &options->inputs, VERDICT_INPUT));
    return set_verdicts(trace, &options->weights, VERDICT_WEIGHT);
}

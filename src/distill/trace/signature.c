#include "distill/trace/trace.h"

uint64_t signature_of(const struct trace *trace, const struct command *command)
{
    uint64_t hash = command->operation;
    EACH_VIEW (view, command)
        hash = HASH_OBJECT(hash, trace_view(trace, view)->image);
    if (command->operation != OP_LAUNCH) {
        hash = hash_bytes(hash, command->pattern);
        bool is_loose = trace->sizes_vary && box_is_linear(&command->target.box);
        return is_loose ? hash : hash_shape(hash_shape(hash, command->source.box), command->target.box);
    }
    const struct launch *launch = &command->launch;
    hash = hash_bytes(hash_number(hash, launch->program), bytes_of_text(launch->kernel));
    hash = HASH_OBJECT(trace->sizes_vary ? hash_number(hash, launch->dimensions)
                                         : HASH_OBJECT(hash, launch->global),
                       launch->local);
    EACH (argument, launch->arguments) {
        hash = hash_number(hash, argument->kind);
        if (argument->kind == ARGUMENT_SCALAR)
            hash = hash_number(hash, argument->scalar.size);
        else if (argument->kind == ARGUMENT_LOCAL)
            hash = hash_number(hash, argument->local_size);
        else if (argument->kind == ARGUMENT_SAMPLER)
            hash = HASH_OBJECT(hash, argument->sampler);
    }
    return hash;
}

/* A count, and then so many results, may be read after two operations. Only the earlier read is sure to come.
 */
static bool follows_a_small_read(const struct event *read, const struct event *latest_read)
{
    return latest_read && latest_read->time < read->issued && latest_read->data.size <= FEW_NUMBERS_SIZE;
}

void let_sizes_vary(struct trace *trace)
{
    trace->sizes_vary = true;
    LIST(struct placed_event) all = {0};
    EACH (operation, trace->operations) {
        (*operation)->signature = signature_of(trace, &(*operation)->command);
        *APPEND(trace->arena, all) = (struct placed_event){(*operation)->issued, 0, *operation};
        EACH (transfer, (*operation)->after)
            if (counts_as_read(*transfer, CROSSING_CALL))
                *APPEND(trace->arena, all) = (struct placed_event){(*transfer)->issued, 0, *transfer};
    }
    event_list in_order = all.count ? sort_events(trace->arena, all.items, all.count) : (event_list){0};
    const struct event *latest_read = NULL;
    EACH (event, in_order) {
        (*event)->may_be_counted = is_transfer(*event) && follows_a_small_read(*event, latest_read);
        latest_read = !is_transfer(*event) ? NULL : (*event)->may_be_counted ? latest_read : *event;
    }
}

uint64_t signature_with_reads(const struct trace *trace, const struct event *operation, enum crossing reads)
{
    uint64_t signature = operation->signature;
    if (operation->begins_frame)
        signature = hash_bytes(signature, bytes_of_text(operation->frame_name));
    EACH (transfer, operation->after)
        if (counts_as_read(*transfer, reads))
            signature += hash_number(0, trace->sizes_vary ? 0 : (*transfer)->data.size);
    return signature;
}

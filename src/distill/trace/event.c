#include "distill/trace/event.h"

#include <stdlib.h>

bool counts_as_read(const struct event *transfer, enum crossing reads)
{
    return transfer->command.operation == OP_READ && transfer->crossing <= reads && !transfer->may_be_counted;
}

bool reads_back(const struct event *operation, enum crossing reads)
{
    EACH (transfer, operation->after)
        if (counts_as_read(*transfer, reads))
            return true;
    return false;
}

bool gives_results(const struct event *operation)
{
    EACH (transfer, operation->after)
        if ((*transfer)->command.operation == OP_READ && !is_unchanged(*transfer))
            return true;
    return false;
}

bool takes_upload(const struct event *operation)
{
    return hash_uploads(operation) != 0;
}

bool is_guessed_input(const struct event *upload)
{
    if (upload->stated != STATED_NOTHING)
        return upload->stated == STATED_INPUT;
    return upload->crossing != CROSSING_CREATION && !is_unchanged(upload);
}

/* What an importer evaluates is far smaller, and a warm-up is blank. */
bool may_be_input(const struct event *upload, const struct event *input)
{
    enum { MOST_SHRINKAGE = 16, LARGEST_NUMBER = 16 };
    struct bytes data = upload->data;
    if (is_unchanged(upload) || bytes_all_equal(data, data.data[0]) ||
        (upload->crossing == CROSSING_CREATION && input->crossing != CROSSING_CREATION))
        return false;
    return data.size == input->data.size ||
           (data.size > LARGEST_NUMBER && data.size >= input->data.size / MOST_SHRINKAGE);
}

uint64_t hash_uploads(const struct event *operation)
{
    uint64_t hash = 0;
    EACH (write, operation->before)
        hash += is_unchanged(*write) ? 0 : HASH_OBJECT(0, (*write)->data.data);
    return hash;
}

uint64_t hash_scalars(const struct event *operation)
{
    uint64_t hash = 0;
    if (operation->command.operation == OP_LAUNCH)
        EACH (argument, operation->command.launch.arguments)
            hash = argument->kind == ARGUMENT_SCALAR ? HASH_OBJECT(hash, argument->scalar.data) : hash;
    return hash;
}

struct bytes scalar_of(const struct event *launch, size_t argument)
{
    const struct argument *value = &launch->command.launch.arguments.items[argument];
    return value->kind == ARGUMENT_SCALAR ? value->scalar : (struct bytes){0};
}

bool scalar_differs_in_second_run(const struct event *launch, size_t argument)
{
    return launch->counterpart &&
           !bytes_equal(scalar_of(launch, argument), scalar_of(launch->counterpart, argument));
}

bool scalars_differ_in_second_run(const struct event *operation)
{
    for (size_t i = 0;
         operation->command.operation == OP_LAUNCH && i < operation->command.launch.arguments.count; i++)
        if (scalar_differs_in_second_run(operation, i))
            return true;
    return false;
}

struct description describe_operation(const struct event *operation)
{
    const struct command *command = &operation->command;
    if (command->operation != OP_LAUNCH)
        return command->operation == OP_COPY ? (struct description){"copy"} : (struct description){"fill"};
    struct description description;
    snprintf(description.text, sizeof description.text, "launch of %s", command->launch.kernel);
    return description;
}

static int compare_places(const void *one, const void *other)
{
    const struct placed_event *a = one, *b = other;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->index < b->index ? -1 : a->index > b->index;
}

event_list sort_events(struct arena *arena, struct placed_event *placed, size_t count)
{
    qsort(placed, count, sizeof *placed, compare_places);
    event_list events = {0};
    for (size_t i = 0; i < count && placed[i].place != NONE; i++)
        if (placed[i].event)
            *APPEND(arena, events) = placed[i].event;
    return events;
}

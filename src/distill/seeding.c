/* An app may make its first input a reference picture, or the start of a running average. A model holds the
 * result as weights or initial state, which is right for the recorded run only. So the set-up is run again
 * with other data in that input's place, to see whether it leaves something else. */
#include "distill/fates.h"
#include "distill/intervals.h"

#include <string.h>

static bool is_same_place(const struct event *write, const struct event *other)
{
    return other && write->command.target.view == other->command.target.view &&
           memcmp(&write->command.target.box, &other->command.target.box, sizeof(struct box)) == 0;
}

/* Whether the operation, a frame later, gets the first input in the write's place. */
static bool looks_back(const struct draft *draft, const struct channel *input, const struct event *write,
                       size_t place)
{
    size_t first_input = column_of(draft, input)->events[0]->command.target.view;
    for (size_t part = 0; part < draft->frames.length && !input->is_overwritten; part++) {
        const struct command *now = &frame_operation(draft->trace, &draft->frames, 0, part)->command,
                             *next = &frame_operation(draft->trace, &draft->frames, 1, part)->command;
        for (size_t slot = 0; draft->frames.places.items[0][part] == place && slot < slot_count(now); slot++)
            if (slot_view(now, slot) && *slot_view(now, slot) == write->command.target.view &&
                *slot_view(next, slot) == first_input)
                return true;
    }
    return false;
}

/* An input that came before the first frame, to prime it. A pool hands the same buffers to weights and state
 * as well, so there it must also be used as an input is. */
static bool is_earlier_input(const struct draft *draft, const struct channel *input,
                             const struct event *write, size_t place)
{
    const struct column *column = column_of(draft, input);
    size_t frames = 0;
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        frames += is_same_place(write, column->events[frame]);
    if (frames == 0 || write->crossing == CROSSING_CREATION || write->issued > column->events[0]->issued)
        return false;
    if (place >= draft->frames.places.items[0][0])
        return looks_back(draft, input, write, place);
    return frames == draft->frame_count ||
           draft->trace->operations.items[place]->token ==
               frame_operation(draft->trace, &draft->frames, 0, column->part)->token;
}

/* The write's offset in the input's first bytes, or NONE if it has nothing to do with them. */
static size_t offset_in_input(const struct draft *draft, const struct channel *input,
                              const struct event *write, size_t place)
{
    const struct event *first = column_of(draft, input)->events[0];
    if (write == first)
        return 0;
    if (!is_telling(write->data))
        return NONE;
    if (is_earlier_input(draft, input, write, place))
        return 0;
    const uint8_t *found = memmem(first->data.data, first->data.size, write->data.data, write->data.size);
    return found ? (size_t)(found - first->data.data) : NONE;
}

/* Other bytes that the app has used, since kernels may not bear just any. */
static struct bytes find_stand_in(const struct draft *draft, const channel_list *inputs,
                                  const struct event *write, size_t place)
{
    EACH (input, *inputs) {
        const struct column *column = column_of(draft, input);
        size_t offset = offset_in_input(draft, input, write, place);
        for (size_t frame = 1; offset != NONE && frame < draft->frame_count; frame++) {
            const struct event *later = column->events[frame];
            if (later && memcmp(later->data.data + offset, write->data.data, write->data.size) != 0)
                return (struct bytes){later->data.data + offset, write->data.size};
        }
    }
    return (struct bytes){0};
}

static replacement_list choose_replacements(const struct draft *draft)
{
    channel_list inputs = {0};
    EACH (input, draft->inputs)
        if (input->varies && input->argument == NONE && !input->fed_back && input->fate == FATE_REQUIRED &&
            column_of(draft, input)->events[0])
            *APPEND(draft->arena, inputs) = *input;
    replacement_list replacements = {0};
    for (size_t place = 0; place < frame_start(&draft->frames, 1); place++)
        EACH (write, draft->trace->operations.items[place]->before) {
            struct bytes stand_in = find_stand_in(draft, &inputs, *write, place);
            if (stand_in.data)
                *APPEND(draft->arena, replacements) = (struct replacement){*write, stand_in};
        }
    return replacements;
}

struct comparison {
    const struct draft *draft;
    struct intervals *uploads; /* for each allocation, bytes that each frame uploads before it uses them */
    bool differs;
};

static struct intervals *find_uploads(const struct draft *draft)
{
    struct intervals *uploads = NEW(draft->arena, struct intervals, draft->model.allocations.count);
    EACH (input, draft->inputs)
        if (input->argument == NONE && !column_of(draft, input)->is_late)
            intervals_add(draft->arena, &uploads[channel_view(draft, input)->allocation],
                          (struct interval){region_span(&draft->model, channel_region(draft, input)),
                                            INDEX_IN(draft->inputs, input)});
    return uploads;
}

static void compare(void *data, size_t allocation, size_t offset, struct bytes bytes, bool is_journal)
{
    (void)is_journal;
    struct comparison *comparison = data;
    EACH (range, comparison->draft->model.allocations.items[allocation].ranges) {
        size_t start = max_size(offset, range->offset),
               end = min_size(offset + bytes.size, range->offset + range->size);
        if (range->role == ROLE_SCRATCH || start >= end)
            continue;
        struct bytes now = {bytes.data + start - offset, end - start};
        const uint8_t *then = range->data.size ? range->data.data + start - range->offset : NULL;
        if (then ? bytes_equal(now, (struct bytes){then, now.size}) : bytes_all_equal(now, 0))
            continue;
        for (size_t i = 0; i < now.size && !comparison->differs; i++)
            comparison->differs = now.data[i] != (then ? then[i] : 0) &&
                                  intervals_highest(&comparison->uploads[allocation],
                                                    (struct span){start + i, start + i + 1}) == NONE;
    }
}

thneed_status check_seeding(struct draft *draft)
{
    if (draft->frame_count < 2 || draft->frames.skipped > 0)
        return THNEED_OK;
    replacement_list replacements = choose_replacements(draft);
    if (replacements.count == 0)
        return THNEED_OK;
    struct comparison comparison = {draft, find_uploads(draft), false};
    TRY(run_setup(draft, 0, &replacements, compare, &comparison));
    if (comparison.differs)
        draft_warn(draft, "the app made some of its state or weights from its first input. Replay starts "
                          "from the recorded result, whatever its own first input is");
    return THNEED_OK;
}

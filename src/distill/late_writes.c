/* An upload that the app makes near the end of a frame may not be used before the next, and so hangs on that
 * one. It shows by being absent from the first frame, which finds what the set-up left there, and is moved
 * back to the end of its own. */
#include "distill/draft.h"

#include <stdlib.h>

/* The allocation that holds, now, the memory that this one will have so many frames later. */
static size_t holder_ahead(const thneed_model *model, size_t allocation, size_t frames)
{
    EACH (rotation, model->rotations)
        EACH (member, *rotation)
            if (*member == allocation)
                return rotation->items[(INDEX_IN(*rotation, member) + frames) % rotation->count];
    return allocation;
}

static bool is_write(const struct column *column)
{
    return column_sample(column)->command.operation == OP_WRITE;
}

static bool varies_from(const struct draft *draft, const struct column *column, size_t first)
{
    for (size_t frame = first; frame < draft->frame_count; frame++)
        if (column->events[frame] && column->events[frame]->data.data != column_sample(column)->data.data)
            return true;
    return false;
}

/* Whether it always brings what another column had uploaded so many frames before. */
static bool repeats_an_upload(const struct draft *draft, const struct column *column, size_t lead)
{
    EACH (other, draft->columns) {
        size_t frame = lead;
        while (other != column && is_write(other) && frame < draft->frame_count &&
               other->events[frame - lead] &&
               other->events[frame - lead]->data.data == column->events[frame]->data.data)
            frame++;
        if (frame == draft->frame_count)
            return true;
    }
    return false;
}

static bool last_went_unused(const struct draft *draft, const struct column *column)
{
    EACH (write, draft->trace->unused_uploads)
        if ((*write)->data.size == column_sample(column)->data.size &&
            (*write)->issued > column_sample(column)->issued)
            return draft->trace->ending == ENDING_EXIT;
    return false;
}

/* The frames at the start in which nothing was uploaded here, or only what the object was created with. */
static size_t count_lead(const struct column *column)
{
    size_t lead = 0;
    while (!column->events[lead] || (column->events[lead]->crossing == CROSSING_CREATION &&
                                     column_sample(column)->crossing != CROSSING_CREATION))
        lead++;
    return lead;
}

/* By how many frames it is late, or 0. */
static size_t lateness(const struct draft *draft, const struct column *column)
{
    size_t lead = count_lead(column);
    if (lead == 0 || lead + 1 >= draft->frame_count)
        return 0;
    for (size_t frame = lead; frame < draft->frame_count; frame++) {
        const struct event *write = column->events[frame];
        if (!write ||
            (lead > 1 &&
             write->issued > frame_operation(draft->trace, &draft->frames, frame - lead + 1, 0)->issued))
            return 0;
    }
    /* It could also be an input that a warm-up frame went without, or whose first bytes came with its buffer.
     */
    if (varies_from(draft, column, lead))
        return repeats_an_upload(draft, column, lead) ||
                       (!column->events[0] && last_went_unused(draft, column))
                   ? lead
                   : 0;
    bool may_be_the_input = column->events[0] != NULL;
    EACH (other, draft->columns)
        may_be_the_input &= !is_write(other) || !varies_from(draft, other, lead);
    return may_be_the_input ? 0 : lead;
}

static void move_back(struct draft *draft, struct column *column, size_t lead)
{
    size_t phases = column->commands.count;
    const struct command *old = arena_copy(draft->arena, column->commands.items, phases * sizeof *old);
    EACH (command, column->commands) {
        command->target = old[(INDEX_IN(column->commands, command) + lead) % phases].target;
        struct view view = draft->model.views.items[command->target.view];
        view.allocation = holder_ahead(&draft->model, view.allocation, lead);
        command->target.view = draft->model.views.count;
        *APPEND(draft->arena, draft->model.views) = view;
    }
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        column->events[frame] = frame + lead < draft->frame_count ? column->events[frame + lead] : NULL;
    column->sample -= lead;
    column->is_late = true;
}

static int compare_issue(const void *one, const void *other)
{
    size_t a = ((const struct column *)one)->events[0]->issued,
           b = ((const struct column *)other)->events[0]->issued;
    return a < b ? -1 : a > b;
}

void move_late_writes(struct draft *draft)
{
    __typeof__(draft->columns) late = {0};
    size_t kept = 0;
    size_t *leads = NEW(draft->arena, size_t, draft->columns.count);
    EACH (column, draft->columns)
        leads[INDEX_IN(draft->columns, column)] = is_write(column) ? lateness(draft, column) : 0;
    EACH (column, draft->columns) {
        size_t lead = leads[INDEX_IN(draft->columns, column)];
        if (lead) {
            move_back(draft, column, lead);
            *APPEND(draft->arena, late) = *column;
        } else {
            draft->columns.items[kept++] = *column;
        }
    }
    if (late.count)
        qsort(late.items, late.count, sizeof *late.items, compare_issue);
    EACH (column, late)
        draft->columns.items[kept++] = *column;
}

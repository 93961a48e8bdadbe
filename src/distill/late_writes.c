/* An upload that the app makes near the end of a frame may not be used before the next, and so hangs on that
 * one. It shows by being absent from the first frame, and is moved back to the end of its own. */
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

/* By how many frames it is late, or 0. */
static size_t lateness(const struct draft *draft, const struct column *column)
{
    size_t lead = 0;
    bool varies = false;
    while (!column->events[lead])
        lead++;
    for (size_t frame = lead; lead > 0 && frame < draft->frame_count; frame++) {
        const struct event *write = column->events[frame];
        if (!write ||
            write->issued > frame_operation(draft->trace, &draft->frames, frame - lead + 1, 0)->issued)
            return 0;
        varies |= write->data.data != column_sample(column)->data.data;
    }
    /* Changing data could also be an input that only a warm-up frame went without. Then the last would be
     * used. */
    bool last_went_unused = false;
    EACH (write, draft->trace->unused_uploads)
        last_went_unused |= (*write)->data.size == column_sample(column)->data.size &&
                            (*write)->issued > column_sample(column)->issued;
    return lead + 1 < draft->frame_count &&
                   (!varies || (last_went_unused && draft->trace->ending == ENDING_EXIT))
               ? lead
               : 0;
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
    EACH (column, draft->columns) {
        size_t lead = column_sample(column)->command.operation == OP_WRITE ? lateness(draft, column) : 0;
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

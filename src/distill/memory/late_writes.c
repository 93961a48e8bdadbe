#include "distill/memory/memory.h"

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

/* Whether it always brings what another command had uploaded so many frames before. */
static bool repeats_an_upload(const struct layout *layout, const struct frame_command *write, size_t lead)
{
    const struct frames *frames = layout->frames;
    EACH (placed, layout->commands) {
        const struct frame_command *other = &placed->recorded;
        size_t frame = lead;
        while (other != write && is_write(other) && frame < frames->count && other->events[frame - lead] &&
               other->events[frame - lead]->data.data == write->events[frame]->data.data)
            frame++;
        if (frame == frames->count)
            return true;
    }
    return false;
}

static bool last_went_unused(const struct trace *trace, const struct frame_command *write)
{
    EACH (unused, trace->unused_uploads)
        if ((*unused)->data.size == command_sample(write)->data.size &&
            (*unused)->issued > command_sample(write)->issued)
            return trace->ending == ENDING_EXIT;
    return false;
}

/* The frames at the start in which nothing was uploaded here, or only what the object was created with. */
static size_t count_lead(const struct frame_command *write)
{
    size_t lead = 0;
    while (!write->events[lead] || (write->events[lead]->crossing == CROSSING_CREATION &&
                                    command_sample(write)->crossing != CROSSING_CREATION))
        lead++;
    return lead;
}

/* By how many frames it is late, or 0. */
static size_t lateness(const struct layout *layout, const struct frame_command *write)
{
    const struct frames *frames = layout->frames;
    size_t lead = count_lead(write);
    if (lead == 0 || lead + 1 >= frames->count)
        return 0;
    for (size_t frame = lead; frame < frames->count; frame++) {
        const struct event *event = write->events[frame];
        if (!event || (lead > 1 && event->issued > frame_operation(frames, frame - lead + 1, 0)->issued))
            return 0;
    }
    /* It could also be an input that a warm-up frame went without, or whose first bytes came with its buffer.
     */
    if (varies_from(write, lead)) {
        bool is_late = repeats_an_upload(layout, write, lead) ||
                       (!write->events[0] && last_went_unused(frames->trace, write));
        return is_late ? lead : 0;
    }
    bool may_be_the_input = write->events[0] != NULL;
    EACH (other, layout->commands)
        may_be_the_input &= !is_write(&other->recorded) || !varies_from(&other->recorded, lead);
    return may_be_the_input ? 0 : lead;
}

/* Adds the views that the moved write needs to the layout. */
static struct placed_command move_back(struct arena *arena, struct layout *layout,
                                       const struct placed_command *write, size_t lead)
{
    thneed_model *objects = &layout->objects;
    struct placed_command moved = {write->recorded, .is_late = true};
    for (size_t phase = 0; phase < write->variants.count; phase++) {
        struct command command = write->variants.items[phase];
        command.target = write->variants.items[(phase + lead) % write->variants.count].target;
        struct view view = objects->views.items[command.target.view];
        view.allocation = holder_ahead(objects, view.allocation, lead);
        command.target.view = objects->views.count;
        *APPEND(arena, objects->views) = view;
        *APPEND(arena, moved.variants) = command;
    }
    moved.recorded.events = NEW(arena, const struct event *, layout->frames->count);
    moved.recorded.sample -= lead;
    for (size_t frame = 0; frame <= moved.recorded.sample; frame++)
        moved.recorded.events[frame] = write->recorded.events[frame + lead];
    return moved;
}

static int compare_issue(const void *one, const void *other)
{
    size_t a = ((const struct placed_command *)one)->recorded.events[0]->issued,
           b = ((const struct placed_command *)other)->recorded.events[0]->issued;
    return a < b ? -1 : a > b;
}

struct layout move_late_writes(struct arena *arena, const struct layout *layout)
{
    struct layout result = *layout;
    DETACH(arena, result.objects.views);
    DETACH(arena, result.commands);
    result.commands.count = 0;
    LIST(struct placed_command) late = {0};
    EACH (command, layout->commands) {
        size_t lead = is_write(&command->recorded) ? lateness(layout, &command->recorded) : 0;
        if (lead)
            *APPEND(arena, late) = move_back(arena, &result, command, lead);
        else
            *APPEND(arena, result.commands) = *command;
    }
    if (late.count)
        qsort(late.items, late.count, sizeof *late.items, compare_issue);
    EACH (command, late)
        *APPEND(arena, result.commands) = *command;
    return result;
}

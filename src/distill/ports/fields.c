/* Sizes and offsets that change from frame to frame are inputs, as scalars are. */
#include "distill/ports/ports.h"

static bool has_field(const struct layout *layout, const struct command *command, struct varying varying)
{
    enum operation operation = command->operation;
    switch (varying.field) {
    case FIELD_GLOBAL:
        return operation == OP_LAUNCH && varying.axis < command->launch.dimensions;
    case FIELD_OFFSET:
        return operation == OP_LAUNCH && varying.axis < command->launch.dimensions && layout->offsets_vary;
    case FIELD_SOURCE:
        return (operation == OP_READ || operation == OP_COPY) && layout->offsets_vary;
    case FIELD_TARGET:
        return operation != OP_LAUNCH && operation != OP_READ && layout->offsets_vary;
    default:
        return operation != OP_LAUNCH && operation != OP_WRITE && varying.axis == 0;
    }
}

/* A transfer's place in a buffer counts from the view that its operation has. */
static size_t recorded_value(const struct frames *frames, const struct frame_command *command, size_t frame,
                             struct varying varying)
{
    const struct event *event = command->events[frame];
    size_t value = command_field(&event->command, varying);
    if (command->operand == NONE || varying.field == FIELD_EXTENT || varying.axis > 0)
        return value;
    const struct view *own = trace_view(frames->trace, transfer_region(event)->view);
    return own->image.type ? value
                           : value + own->offset -
                                 view_in_frame(frames, frame, command->position, command->operand)->offset;
}

static void add_if_it_varies(struct arena *arena, struct candidates *candidates,
                             const struct placed_command *placed, struct varying varying)
{
    const struct frames *frames = candidates->layout->frames;
    const struct frame_command *command = &placed->recorded;
    size_t first = 0;
    while (!command->events[first])
        first++;
    size_t shift =
        command_field(&placed->variants.items[0], varying) - recorded_value(frames, command, first, varying);
    bool varies = false,
         may_be_empty = varying.field == FIELD_EXTENT && command_sample(command)->may_be_counted;
    uint64_t *numbers = NEW(arena, uint64_t, frames->count);
    for (size_t frame = 0; frame < frames->count; frame++) {
        bool is_empty = may_be_empty && !command->events[frame] &&
                        frame_entries(frames, frame) & ENTRY_FLAG(command->entry);
        numbers[frame] = is_empty ? 0
                                  : shift + recorded_value(frames, command,
                                                           command->events[frame] ? frame : first, varying);
        varies |= numbers[frame] != command_field(&placed->variants.items[0], varying);
    }
    if (!varies)
        return;
    struct candidate *field = APPEND(arena, candidates->inputs);
    *field = (struct candidate){INDEX_IN(candidates->layout->commands, placed),
                                command,
                                .argument = FIELD,
                                varying,
                                NEW(arena, struct bytes, frames->count),
                                .size = sizeof *numbers,
                                .varies = true,
                                .preview_of = NONE};
    for (size_t frame = 0; frame < frames->count; frame++)
        field->values[frame] = (struct bytes){(const uint8_t *)&numbers[frame], sizeof *numbers};
}

void add_fields(struct arena *arena, struct candidates *candidates, const struct placed_command *command)
{
    const struct layout *layout = candidates->layout;
    for (enum field field = 0; layout->frames->trace->sizes_vary && field < FIELD_COUNT; field++)
        for (size_t axis = 0; axis < 3; axis++) {
            struct varying varying = {field, .axis = axis};
            bool has_phases = command->variants.count > 1 && field != FIELD_GLOBAL && field != FIELD_EXTENT;
            if (!has_phases && has_field(layout, &command->variants.items[0], varying))
                add_if_it_varies(arena, candidates, command, varying);
        }
}

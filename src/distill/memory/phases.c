#include "distill/memory/memory.h"

static size_t root_in_frame(const struct frames *frames, size_t frame, size_t position, size_t operand)
{
    return view_in_frame(frames, frame, position, operand)->allocation;
}

bool keeps_root(const struct frames *frames, size_t position, size_t operand)
{
    for (size_t frame = 1; frame < frames->count; frame++)
        if (root_in_frame(frames, frame, position, operand) != root_in_frame(frames, 0, position, operand))
            return false;
    return true;
}

static bool stays_in_fixed_roots(const struct frames *frames, const bool *is_fixed, size_t position,
                                 size_t operand)
{
    for (size_t frame = 0; frame < frames->count; frame++)
        if (!is_fixed[root_in_frame(frames, frame, position, operand)])
            return false;
    return true;
}

static bool **find_operands_in_fixed_roots(struct arena *arena, const struct frames *frames)
{
    bool *is_fixed = NEW(arena, bool, frames->trace->objects.allocations.count);
    bool **stays = NEW(arena, bool *, frames->length);
    for (size_t position = 0; position < frames->length; position++) {
        const struct command *operation = sample_operation(frames, position);
        for (size_t operand = 0; operand < operand_count(operation); operand++)
            if (operand_view(operation, operand) != NONE && keeps_root(frames, position, operand))
                is_fixed[root_in_frame(frames, 0, position, operand)] = true;
    }
    for (size_t position = 0; position < frames->length; position++) {
        const struct command *operation = sample_operation(frames, position);
        stays[position] = NEW(arena, bool, operand_count(operation));
        for (size_t operand = 0; operand < operand_count(operation); operand++)
            stays[position][operand] = operand_view(operation, operand) != NONE &&
                                       stays_in_fixed_roots(frames, is_fixed, position, operand);
    }
    return stays;
}

static uint64_t hash_transfer(const struct frames *frames, const struct phases *phases,
                              const struct frame_command *command, size_t frame)
{
    const struct region *region = transfer_region(command->events[frame]);
    const struct view *own = trace_view(frames->trace, region->view);
    size_t start = region_span(&frames->trace->objects, region).start;
    uint64_t hash = is_in_fixed_roots(phases, command->position, command->operand)
                        ? hash_number(start, own->allocation)
                        : start - view_in_frame(frames, frame, command->position, command->operand)->offset;
    return own->image.type ? HASH_OBJECT(hash, region->box.origin) : hash;
}

static uint64_t hash_offsets(const struct frames *frames, const struct phases *phases,
                             const struct frame_command *command, size_t frame)
{
    const struct command *operation = &command->events[frame]->command;
    if (is_transfer(command->events[frame]))
        return hash_transfer(frames, phases, command, frame);
    uint64_t hash =
        operation->operation == OP_LAUNCH
            ? HASH_OBJECT(0, operation->launch.offset)
            : HASH_OBJECT(HASH_OBJECT(0, operation->source.box.origin), operation->target.box.origin);
    for (size_t operand = 0; operand < operand_count(operation); operand++)
        if (is_in_fixed_roots(phases, command->position, operand)) {
            const struct view *view = view_in_frame(frames, frame, command->position, operand);
            hash = hash_number(hash_number(hash, view->allocation), view->offset);
        }
    return hash;
}

bool offsets_repeat(const struct frames *frames, const struct phases *phases,
                    const struct frame_command *command, size_t period)
{
    for (size_t frame = period; frame < frames->count; frame++)
        if (command->events[frame] && command->events[frame - period] &&
            hash_offsets(frames, phases, command, frame) !=
                hash_offsets(frames, phases, command, frame - period))
            return false;
    return true;
}

/* 0 if the offsets were not seen to come round, and then *culprit is a command that shows it. */
static size_t count_phases(const struct frames *frames, const frame_command_list *commands,
                           const struct phases *phases, size_t *culprit)
{
    for (size_t period = 1; period == 1 || (period < frames->count && period <= MAX_ROTATION); period++) {
        if (!offsets_repeat(frames, phases, &commands->items[*culprit], period))
            continue; /* the likeliest to fail, and at once */
        size_t index = 0;
        while (index < commands->count && offsets_repeat(frames, phases, &commands->items[index], period))
            index++;
        if (index == commands->count)
            return period;
        *culprit = index;
    }
    return 0;
}

thneed_status find_phases(struct arena *arena, const struct frames *frames,
                          const frame_command_list *commands, struct phases *phases)
{
    size_t culprit = 0;
    phases->in_fixed_roots = find_operands_in_fixed_roots(arena, frames);
    phases->count = count_phases(frames, commands, phases, &culprit);
    /* An allocator may hand out its memory in no order at all. */
    if (phases->count == 0) {
        phases->in_fixed_roots = NULL;
        phases->count = count_phases(frames, commands, phases, &culprit);
    }
    phases->offsets_vary = phases->count == 0 && frames->trace->sizes_vary;
    phases->count += phases->offsets_vary;
    if (phases->count > 0)
        return THNEED_OK;
    return FAIL(THNEED_ERROR_UNSUPPORTED,
                "the app's frames never repeat: an offset at %s does not come round in %zu frames. Try a "
                "longer run and a larger THNEED_FRAMES, in case it walks through a ring",
                describe_position(frames, commands->items[culprit].position).text, frames->count);
}

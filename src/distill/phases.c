/* Where commands point can change from frame to frame, and come round again: offsets that walk through a
 * ring, or turns among buffers that other commands name in every frame. Such a command has a variant for each
 * phase. */
#include "distill/phases.h"

static size_t root_in_frame(const struct draft *draft, size_t frame, size_t part, size_t slot)
{
    return view_in_frame(draft, frame, part, slot)->allocation;
}

bool keeps_allocation(const struct draft *draft, size_t part, size_t slot)
{
    for (size_t frame = 1; frame < draft->frame_count; frame++)
        if (root_in_frame(draft, frame, part, slot) != root_in_frame(draft, 0, part, slot))
            return false;
    return true;
}

static bool stays_in_fixed_roots(const struct draft *draft, const bool *is_fixed, size_t part, size_t slot)
{
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        if (!is_fixed[root_in_frame(draft, frame, part, slot)])
            return false;
    return true;
}

static bool **find_anchored_slots(const struct draft *draft)
{
    bool *is_fixed = NEW(draft->arena, bool, draft->trace->objects.allocations.count);
    bool **is_anchored = NEW(draft->arena, bool *, draft->frames.length);
    for (size_t part = 0; part < draft->frames.length; part++) {
        const struct command *command = sample_command(draft, part);
        for (size_t slot = 0; slot < slot_count(command); slot++)
            if (slot_view(command, slot) && keeps_allocation(draft, part, slot))
                is_fixed[root_in_frame(draft, 0, part, slot)] = true;
    }
    for (size_t part = 0; part < draft->frames.length; part++) {
        const struct command *command = sample_command(draft, part);
        is_anchored[part] = NEW(draft->arena, bool, slot_count(command));
        for (size_t slot = 0; slot < slot_count(command); slot++)
            is_anchored[part][slot] =
                slot_view(command, slot) && stays_in_fixed_roots(draft, is_fixed, part, slot);
    }
    return is_anchored;
}

static uint64_t hash_transfer(const struct draft *draft, const struct phases *phases,
                              const struct column *column, size_t frame)
{
    const struct region *region = transfer_region(column->events[frame]);
    const struct view *own = trace_view(draft->trace, region->view);
    size_t start = region_span(&draft->trace->objects, region).start;
    uint64_t hash = is_anchored(phases, column->part, column->slot)
                        ? hash_number(start, own->allocation)
                        : start - view_in_frame(draft, frame, column->part, column->slot)->offset;
    return own->image.type ? HASH_OBJECT(hash, region->box.origin) : hash;
}

static uint64_t hash_places(const struct draft *draft, const struct phases *phases,
                            const struct column *column, size_t frame)
{
    const struct command *command = &column->events[frame]->command;
    if (is_transfer(column->events[frame]))
        return hash_transfer(draft, phases, column, frame);
    uint64_t hash = command->operation == OP_LAUNCH
                        ? HASH_OBJECT(0, command->launch.offset)
                        : HASH_OBJECT(HASH_OBJECT(0, command->source.box.origin), command->target.box.origin);
    for (size_t slot = 0; slot < slot_count(command); slot++)
        if (is_anchored(phases, column->part, slot)) {
            const struct view *view = view_in_frame(draft, frame, column->part, slot);
            hash = hash_number(hash_number(hash, view->allocation), view->offset);
        }
    return hash;
}

bool places_repeat(const struct draft *draft, const struct phases *phases, const struct column *column,
                   size_t period)
{
    for (size_t frame = period; frame < draft->frame_count; frame++)
        if (column->events[frame] && column->events[frame - period] &&
            hash_places(draft, phases, column, frame) != hash_places(draft, phases, column, frame - period))
            return false;
    return true;
}

/* 0 if the places were not seen to come round, with a column that shows it. */
static size_t count_phases(const struct draft *draft, const struct phases *phases, size_t *wanderer)
{
    for (size_t period = 1; period == 1 || (period < draft->frame_count && period <= MAX_ROTATION);
         period++) {
        if (!places_repeat(draft, phases, &draft->columns.items[*wanderer], period))
            continue; /* the likeliest to fail, and at once */
        size_t column = 0;
        while (column < draft->columns.count &&
               places_repeat(draft, phases, &draft->columns.items[column], period))
            column++;
        if (column == draft->columns.count)
            return period;
        *wanderer = column;
    }
    return 0;
}

thneed_status find_phases(struct draft *draft, struct phases *phases)
{
    size_t wanderer = 0;
    phases->is_anchored = find_anchored_slots(draft);
    draft->model.phase_count = count_phases(draft, phases, &wanderer);
    /* An allocator may hand out its memory in no order at all. */
    if (draft->model.phase_count == 0) {
        phases->is_anchored = NULL;
        draft->model.phase_count = count_phases(draft, phases, &wanderer);
    }
    if (draft->model.phase_count > 0)
        return THNEED_OK;
    return FAIL(
        THNEED_ERROR_UNSUPPORTED,
        "the app's frames never repeat: an offset at %s does not come round in %zu frames. If it walks "
        "through a ring, record a whole lap and more (THNEED_FRAMES)",
        describe_column(draft, wanderer), draft->frame_count);
}

/* As one number, so that equal moves give equal differences. */
static size_t offset_in_slot(const struct draft *draft, const struct command *command, size_t slot)
{
    enum { AXIS_WEIGHT = 1000003 };
    const size_t *origin = command->launch.offset;
    const size_t *view = slot_view(command, slot);
    if (command->operation != OP_LAUNCH) {
        const struct region *region =
            slot || command->operation == OP_READ ? &command->source : &command->target;
        origin = region->box.origin;
        view = &region->view;
    }
    struct view place = view ? draft->model.views.items[*view] : (struct view){0};
    return place.offset + origin[0] +
           AXIS_WEIGHT * (origin[1] + AXIS_WEIGHT * (origin[2] + AXIS_WEIGHT * place.allocation));
}

/* An offset in a ring takes the same step in every frame, less the ring's length where it wraps. */
static bool walks_evenly(const struct draft *draft, const struct column *column, size_t slot)
{
    size_t steps[2] = {0}, kinds = 0, phases = column->commands.count;
    for (size_t phase = 0; phase < phases; phase++) {
        size_t step = offset_in_slot(draft, &column->commands.items[(phase + 1) % phases], slot) -
                      offset_in_slot(draft, &column->commands.items[phase], slot);
        if ((kinds > 0 && step == steps[0]) || (kinds > 1 && step == steps[1]))
            continue;
        if (kinds == COUNT_OF(steps))
            return false;
        steps[kinds++] = step;
    }
    return kinds == 1 || (steps[0] && steps[1]);
}

/* Offsets that the CPU picks by the data can look like a lap and the start of the next. */
void check_phases(struct draft *draft)
{
    size_t phases = draft->model.phase_count;
    EACH (column, draft->columns)
        for (size_t slot = 0; 2 * phases > draft->frame_count && slot < slot_count(column->commands.items);
             slot++)
            if (!walks_evenly(draft, column, slot)) {
                draft_warn(draft,
                           "an offset or a buffer at %s changes unevenly. Replay repeats those of the first "
                           "%zu frames, which "
                           "is wrong if the app picks them by its data",
                           describe_column(draft, INDEX_IN(draft->columns, column)), phases);
                return;
            }
    if (phases > 1)
        draft_note(draft, "offsets or buffers walk through a ring, and repeat after %zu frames", phases);
}

#include "base/intervals.h"
#include "distill/memory/memory.h"

static uint64_t memory_in_frame(const struct frames *frames, const struct variable *variable, size_t frame)
{
    return hash_number(variable_root(frames, variable, frame),
                       variable->span.start + variable_drift(frames, variable, frame));
}

/* A link must hold through the later half of the frames. The earlier may belong to a JIT's warm-up. */
static struct origin *find_links(struct arena *arena, const struct variables *variables)
{
    const struct frames *frames = variables->frames;
    size_t count = variables->list.count;
    struct origin *origins = NEW(arena, struct origin, count);
    struct table last_use = {0}; /* of a piece of memory: frame * count + variable */
    bool *broken = NEW(arena, bool, count);
    for (size_t frame = 0; frame < frames->count; frame++)
        ENUMERATE (index, variable, variables->list) {
            uint64_t memory = memory_in_frame(frames, variable, frame);
            size_t use = table_get(&last_use, memory);
            struct origin link = {.source = NONE}, *known = &origins[index];
            bool shared = use != NONE && use / count == frame;
            if (use != NONE && !shared)
                link = (struct origin){.source = use % count, .lag = frame - use / count};
            bool was_linked = frame > 0 && known->source != NONE;
            broken[index] |= 2 * frame > frames->count + 2 &&
                             (was_linked ? link.source != known->source || link.lag != known->lag
                                         : link.source != NONE && link.lag < frame - 1);
            *known = link;
            if (!shared || variables->list.items[use % count].last_position <= variable->last_position)
                table_set(&last_use, arena, memory, frame * count + index);
        }
    for (size_t index = 0; index < count; index++)
        if (broken[index] || origins[index].lag >= MAX_ROTATION)
            origins[index] = (struct origin){.source = NONE, .lag = NONE};
    return origins;
}

static void mark_new_memory(struct arena *arena, const struct variables *variables, struct origin *origins)
{
    const struct frames *frames = variables->frames;
    size_t last = frames->count - 1, began = frame_operation(frames, 0, 0)->issued;
    struct table used = {0};
    EACH (variable, variables->list) {
        struct origin *origin = &origins[INDEX_IN(variables->list, variable)];
        bool is_first_use = table_get(&used, memory_in_frame(frames, variable, last)) == NONE;
        table_set(&used, arena, memory_in_frame(frames, variable, last), 0);
        if (last == 0 || origin->lag != 0 || !is_first_use)
            continue;
        origin->is_fresh = frames->trace->created.items[variable_root(frames, variable, last)] > began;
        origin->is_in_open_ring = !origin->is_fresh;
    }
}

static bool stays(const struct frames *frames, const struct variable *variable)
{
    size_t last = frames->count - 1;
    return last == 0 ||
           memory_in_frame(frames, variable, last) == memory_in_frame(frames, variable, last - 1);
}

static void find_enclosing(struct arena *arena, const struct variables *variables, struct origin *origins)
{
    const struct frames *frames = variables->frames;
    size_t last = frames->count - 1;
    struct intervals *staying = NEW(arena, struct intervals, frames->trace->objects.allocations.count);
    EACH (variable, variables->list)
        if (stays(frames, variable))
            intervals_add(arena, &staying[variable_root(frames, variable, last)],
                          (struct interval){variable->span, INDEX_IN(variables->list, variable)});
    EACH (variable, variables->list) {
        struct origin *origin = &origins[INDEX_IN(variables->list, variable)];
        struct span first_byte = {variable->span.start, variable->span.start + 1};
        origin->enclosing =
            stays(frames, variable)
                ? NONE
                : intervals_highest(&staying[variable_root(frames, variable, last)], first_byte);
        if (origin->enclosing != NONE)
            origin->offset_in_enclosing =
                first_byte.start - variables->list.items[origin->enclosing].span.start;
    }
}

static void add_cycle(struct arena *arena, struct rotations *rotations, size_t first, bool *is_listed)
{
    index_list members = {0};
    for (size_t index = first; index != NONE && !is_listed[index]; index = rotations->origins[index].source) {
        is_listed[index] = true;
        *APPEND(arena, members) = index;
    }
    if (members.count)
        *APPEND(arena, rotations->cycles) = members;
}

struct rotations find_rotations(struct arena *arena, const struct variables *variables)
{
    size_t count = variables->list.count;
    struct rotations rotations = {.origins = find_links(arena, variables)};
    mark_new_memory(arena, variables, rotations.origins);
    find_enclosing(arena, variables, rotations.origins);
    bool *is_source = NEW(arena, bool, count), *is_listed = NEW(arena, bool, count);
    for (size_t index = 0; index < count; index++)
        if (rotations.origins[index].source != NONE)
            is_source[rotations.origins[index].source] = true;
    /* Chains first, each from its end. What is left are true cycles. */
    for (size_t index = 0; index < count; index++)
        if (!is_source[index])
            add_cycle(arena, &rotations, index, is_listed);
    for (size_t index = 0; index < count; index++)
        add_cycle(arena, &rotations, index, is_listed);
    return rotations;
}

/* Ping-pong buffers, rings, pools, and state that moves into a new object in each frame are all one thing: a
 * variable gets the memory that another had some frames before. Such links form cycles, or chains that are
 * closed into cycles by giving the newly made object the memory of the one that was dropped. */
#include "distill/intervals.h"
#include "distill/variables.h"

struct link {
    size_t source; /* the variable that last had the memory, or NONE */
    size_t lag;    /* frames ago */
};

struct linker {
    struct draft *draft;
    const variable_list *variables;
    struct link *links;
};

static uint64_t memory_in_frame(const struct draft *draft, const struct variable *variable, size_t frame)
{
    size_t root = view_in_frame(draft, frame, variable->part, variable->slot)->allocation;
    return hash_number(root, variable->span.start + variable_drift(draft, variable, frame));
}

/* A link must hold through the later half of the frames. The earlier may belong to a JIT's warm-up. */
static void find_links(struct linker *linker)
{
    const struct draft *draft = linker->draft;
    size_t count = linker->variables->count;
    struct table last_use = {0}; /* of a piece of memory: frame * count + variable */
    bool *broken = NEW(draft->arena, bool, count);
    for (size_t frame = 0; frame < draft->frame_count; frame++)
        EACH (variable, *linker->variables) {
            size_t index = INDEX_IN(*linker->variables, variable);
            uint64_t memory = memory_in_frame(draft, variable, frame);
            size_t use = table_get(&last_use, memory);
            struct link link = {NONE, 0}, *known = &linker->links[index];
            bool shared = use != NONE && use / count == frame;
            if (use != NONE && !shared)
                link = (struct link){use % count, frame - use / count};
            bool was_linked = frame > 0 && known->source != NONE;
            broken[index] |= 2 * frame > draft->frame_count + 2 &&
                             (was_linked ? link.source != known->source || link.lag != known->lag
                                         : link.source != NONE && link.lag < frame - 1);
            *known = link;
            if (!shared || linker->variables->items[use % count].last_part <= variable->last_part)
                table_set(&last_use, draft->arena, memory, frame * count + index);
        }
    for (size_t index = 0; index < count; index++)
        if (broken[index] || linker->links[index].lag >= MAX_ROTATION)
            linker->links[index] = (struct link){NONE, NONE};
}

static size_t last_root(const struct draft *draft, const struct variable *variable)
{
    return view_in_frame(draft, draft->frame_count - 1, variable->part, variable->slot)->allocation;
}

static void note_origins(struct linker *linker)
{
    struct draft *draft = linker->draft;
    size_t last = draft->frame_count - 1;
    size_t began = frame_operation(draft->trace, &draft->frames, 0, 0)->issued;
    struct table used = {0};
    EACH (variable, *linker->variables) {
        const struct link *link = &linker->links[INDEX_IN(*linker->variables, variable)];
        struct allocation_facts *facts = APPEND(draft->arena, draft->facts);
        bool is_first_use = table_get(&used, memory_in_frame(draft, variable, last)) == NONE;
        table_set(&used, draft->arena, memory_in_frame(draft, variable, last), 0);
        if (last == 0 || link->lag != 0)
            continue;
        facts->is_fresh = is_first_use && draft->trace->created.items[last_root(draft, variable)] > began;
        facts->is_unlapped = is_first_use && !facts->is_fresh;
    }
}

static bool stays(const struct draft *draft, const struct variable *variable)
{
    size_t last = draft->frame_count - 1;
    return last == 0 || memory_in_frame(draft, variable, last) == memory_in_frame(draft, variable, last - 1);
}

static void note_visitors(struct linker *linker)
{
    struct draft *draft = linker->draft;
    struct intervals *hosts = NEW(draft->arena, struct intervals, draft->trace->objects.allocations.count);
    EACH (host, *linker->variables)
        if (stays(draft, host))
            intervals_add(draft->arena, &hosts[last_root(draft, host)],
                          (struct interval){host->span, INDEX_IN(*linker->variables, host)});
    EACH (variable, *linker->variables) {
        size_t start = variable->span.start;
        size_t host = intervals_highest(&hosts[last_root(draft, variable)], (struct span){start, start + 1});
        if (host == NONE || stays(draft, variable))
            continue;
        struct allocation_facts *facts = &draft->facts.items[INDEX_IN(*linker->variables, variable)];
        facts->is_visitor = true;
        facts->host = host;
        facts->offset_in_host = start - linker->variables->items[host].span.start;
    }
}

static void add_member(struct linker *linker, index_list *members, size_t index)
{
    struct draft *draft = linker->draft;
    const struct variable *variable = &linker->variables->items[index];
    *APPEND(draft->arena, *members) = index;
    /* Memory that rests for some frames waits in allocations that no command names. */
    for (size_t frame = 1; linker->links[index].source != NONE && frame < linker->links[index].lag; frame++) {
        struct allocation resting = draft->model.allocations.items[index];
        *APPEND(draft->arena, *members) = draft->model.allocations.count;
        add_snapshot(draft, variable, variable->span, frame, variable->part, draft->model.allocations.count);
        *APPEND(draft->arena, draft->model.allocations) = resting;
        APPEND(draft->arena, draft->facts);
    }
}

static void add_rotation(struct linker *linker, size_t first, bool *placed)
{
    struct draft *draft = linker->draft;
    index_list members = {0};
    for (size_t index = first; index != NONE && !placed[index]; index = linker->links[index].source) {
        placed[index] = true;
        add_member(linker, &members, index);
    }
    if (members.count < 2)
        return;
    struct allocation *allocations = draft->model.allocations.items, common = allocations[first];
    EACH (member, members) {
        common.size = max_size(common.size, allocations[*member].size);
        common.access = allocations[*member].access == common.access ? common.access : ACCESS_READ_WRITE;
    }
    EACH (member, members)
        allocations[*member] = common;
    *APPEND(draft->arena, draft->model.rotations) = members;
}

void find_rotations(struct draft *draft, const variable_list *variables)
{
    struct linker linker = {draft, variables, NEW(draft->arena, struct link, variables->count)};
    find_links(&linker);
    note_origins(&linker);
    note_visitors(&linker);
    bool *is_source = NEW(draft->arena, bool, variables->count),
         *placed = NEW(draft->arena, bool, variables->count);
    for (size_t index = 0; index < variables->count; index++)
        if (linker.links[index].source != NONE)
            is_source[linker.links[index].source] = true;
    /* Chains first, each from its end. What is left are cycles. */
    for (size_t index = 0; index < variables->count; index++)
        if (!is_source[index])
            add_rotation(&linker, index, placed);
    for (size_t index = 0; index < variables->count; index++)
        add_rotation(&linker, index, placed);
}

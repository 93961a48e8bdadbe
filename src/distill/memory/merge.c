/* Each entry point is laid out as if it were the whole app. Allocations that lie in the same bytes of a root
 * then become one. Memory that rotates or drifts stays its entry point's own. */
#include "distill/memory/memory.h"

enum { RUNS_COMPARED = 8 };

struct member {
    size_t entry, local; /* an allocation of that entry point's layout */
    size_t parent;       /* a member of the same set */
    entry_set entries;   /* these three for the head of a set */
    struct span span;
    size_t allocation;
};

struct merger {
    struct arena *arena;
    const struct frames *frames;
    const struct layout *parts;
    size_t first_members[MAX_ENTRIES + 1];
    LIST(struct member) members;
    size_t *last_set_up; /* for each root, one more than the last place at which set-up named it */
    struct layout *merged;
};

static size_t find_head(const struct merger *merger, size_t member)
{
    while (merger->members.items[member].parent != member)
        member = merger->members.items[member].parent;
    return member;
}

static struct member *head_of(const struct merger *merger, size_t entry, size_t local)
{
    return &merger->members.items[find_head(merger, merger->first_members[entry] + local)];
}

static void add_members(struct merger *merger, size_t entry)
{
    const struct layout *part = &merger->parts[entry];
    ENUMERATE (local, allocation, part->objects.allocations) {
        size_t start = local < part->origins.count ? part->variables[local].span.start : 0;
        size_t index = merger->members.count;
        *APPEND(merger->arena, merger->members) =
            (struct member){entry, local, index, ENTRY_FLAG(entry), {start, start + allocation->size}, NONE};
    }
    merger->first_members[entry + 1] = merger->members.count;
}

static void find_set_up(struct merger *merger)
{
    const struct trace *trace = merger->frames->trace;
    struct table in_frames = {0};
    for (size_t entry = 0; entry < merger->frames->timeline->entries.count; entry++)
        EACH (command, merger->parts[entry].commands)
            for (size_t run = 0; run <= command->recorded.sample; run++)
                table_set(&in_frames, merger->arena, (uintptr_t)command->recorded.events[run], 0);
    merger->last_set_up = NEW(merger->arena, size_t, trace->objects.allocations.count);
    size_t end = 0;
    EACH (entry, merger->frames->timeline->entries)
        end = max_size(end, frame_places(&entry->runs, 0).end);
    for (size_t place = 0; place < end; place++) {
        struct event *const *operation = &trace->operations.items[place];
        EACH (upload, (*operation)->before)
            if (table_get(&in_frames, (uintptr_t)*upload) == NONE && !is_unchanged(*upload))
                merger->last_set_up[trace_view(trace, (*upload)->command.target.view)->allocation] =
                    place + 1;
        if (table_get(&in_frames, (uintptr_t)*operation) == NONE)
            EACH_VIEW (view, &(*operation)->command)
                merger->last_set_up[trace_view(trace, view)->allocation] = place + 1;
    }
}

/* NONE unless it is a variable that lies in that run where its span says. */
static size_t root_in_run(const struct layout *part, size_t local, size_t run)
{
    if (local >= part->origins.count || part->rotates[local] ||
        variable_drift(part->frames, &part->variables[local], run))
        return NONE;
    return variable_root(part->frames, &part->variables[local], run);
}

struct meeting {
    size_t run, other_run; /* the latest that the other entry point began before it */
};
typedef LIST(struct meeting) meeting_list;

/* The earlier half may belong to a JIT's warm-up. */
static meeting_list find_meetings(struct arena *arena, const struct frames *own, const struct frames *other)
{
    meeting_list meetings = {0};
    for (size_t run = own->count, before = other->count;
         run-- > own->count / 2 && meetings.count < RUNS_COMPARED;) {
        while (before > 0 && other->places[before - 1][0] > own->places[run][0])
            before--;
        if (before > other->count / 2)
            *APPEND(arena, meetings) = (struct meeting){run, before - 1};
    }
    return meetings;
}

static void unite(struct member *head, struct member *other)
{
    if (head->entries & other->entries || !spans_overlap(head->span, other->span))
        return;
    other->parent = head->parent;
    head->entries |= other->entries;
    head->span = span_hull(head->span, other->span);
}

static void share_memory(const struct merger *merger, size_t entry, size_t other)
{
    const struct layout *own = &merger->parts[entry], *theirs = &merger->parts[other];
    meeting_list meetings = find_meetings(merger->arena, own->frames, theirs->frames);
    struct table by_roots = {0};
    for (size_t local = 0; meetings.count && local < theirs->origins.count; local++) {
        uint64_t roots = 0;
        EACH (meeting, meetings)
            roots = hash_number(roots, root_in_run(theirs, local, meeting->other_run));
        while (table_get(&by_roots, roots) != NONE)
            roots = hash_number(roots, 0);
        table_set(&by_roots, merger->arena, roots, local);
    }
    for (size_t local = 0; meetings.count && local < own->origins.count; local++) {
        uint64_t roots = 0;
        size_t root = 0;
        for (size_t i = 0; i < meetings.count && root != NONE; i++)
            roots = hash_number(roots, root = root_in_run(own, local, meetings.items[i].run));
        /* A pool may have taken a first frame's scratch back, and given it to weights. */
        if (root == NONE ||
            (theirs->frames->count == 1 && merger->last_set_up[root] > frame_places(theirs->frames, 0).end))
            continue;
        for (size_t match; (match = table_get(&by_roots, roots)) != NONE; roots = hash_number(roots, 0))
            unite(head_of(merger, other, match), head_of(merger, entry, local));
    }
}

static void add_allocations(const struct merger *merger)
{
    struct layout *merged = merger->merged;
    EACH (member, merger->members) {
        const struct layout *part = &merger->parts[member->entry];
        const struct allocation *own = &part->objects.allocations.items[member->local];
        struct member *head = head_of(merger, member->entry, member->local);
        if (head->allocation != NONE) {
            struct allocation *shared = &merged->objects.allocations.items[head->allocation];
            shared->access = shared->access == own->access ? own->access : ACCESS_READ_WRITE;
            continue;
        }
        head->allocation = merged->objects.allocations.count;
        *APPEND(merger->arena, merged->objects.allocations) = *own;
        LAST(merged->objects.allocations).size = span_size(head->span);
        merged->rotates[head->allocation] = part->rotates[member->local];
        bool is_own = member->local < part->origins.count && head->entries == ENTRY_FLAG(member->entry);
        *APPEND(merger->arena, merged->origins) =
            is_own ? part->origins.items[member->local] : (struct origin){.source = NONE, .enclosing = NONE};
    }
    EACH (member, merger->members) {
        struct origin *origin =
            &merged->origins.items[head_of(merger, member->entry, member->local)->allocation];
        if (origin->enclosing != NONE)
            origin->enclosing = head_of(merger, member->entry, origin->enclosing)->allocation;
    }
}

/* Of the entry point's own allocation, within the shared one. */
static size_t shift_of(const struct merger *merger, size_t entry, size_t local)
{
    const struct layout *part = &merger->parts[entry];
    return local < part->origins.count
               ? part->variables[local].span.start - head_of(merger, entry, local)->span.start
               : 0;
}

static struct frame_command spread_over_frames(const struct merger *merger, size_t index,
                                               const struct frame_command *own)
{
    const struct entry *entry = &merger->frames->timeline->entries.items[index];
    struct frame_command spread = {NEW(merger->arena, const struct event *, merger->frames->count),
                                   entry->frames.items[own->sample],
                                   entry->first_position + own->position,
                                   own->operand,
                                   index,
                                   own};
    ENUMERATE (run, frame, entry->frames)
        spread.events[*frame] = own->events[run];
    return spread;
}

/* A buffer's transfers name all of its allocation. */
static void widen_transfer(const struct merger *merger, struct region *region)
{
    thneed_model *objects = &merger->merged->objects;
    struct view view = objects->views.items[region->view];
    if (view.image.type || view.offset == 0)
        return;
    region->box.origin[0] += view.offset;
    region->view = objects->views.count;
    *APPEND(merger->arena, objects->views) =
        (struct view){view.allocation, .size = objects->allocations.items[view.allocation].size};
}

static void add_commands(const struct merger *merger, size_t entry)
{
    const struct layout *part = &merger->parts[entry];
    thneed_model *objects = &merger->merged->objects;
    size_t first_view = objects->views.count;
    EACH (view, part->objects.views)
        *APPEND(merger->arena, objects->views) =
            (struct view){head_of(merger, entry, view->allocation)->allocation,
                          view->offset + shift_of(merger, entry, view->allocation), view->size, view->image};
    EACH (rotation, part->objects.rotations) {
        index_list *members = APPEND(merger->arena, objects->rotations);
        EACH (member, *rotation)
            *APPEND(merger->arena, *members) = head_of(merger, entry, *member)->allocation;
    }
    EACH (own, part->commands) {
        struct placed_command placed = {spread_over_frames(merger, entry, &own->recorded),
                                        .is_late = own->is_late};
        for (size_t phase = 0; phase < (own->variants.count > 1 ? objects->phase_count : 1); phase++) {
            struct command command = own->variants.items[phase % own->variants.count];
            command.entry = entry;
            command.phase = command.phase ? phase + 1 : 0;
            if (command.operation == OP_LAUNCH)
                DETACH(merger->arena, command.launch.arguments);
            if (command.operation == OP_READ)
                command.source.view += first_view;
            for (size_t operand = 0; command.operation != OP_READ && operand < operand_count(&command);
                 operand++)
                if (operand_view(&command, operand) != NONE)
                    set_operand_view(&command, operand, first_view + operand_view(&command, operand));
            if (own->recorded.operand != NONE)
                widen_transfer(merger, command.operation == OP_READ ? &command.source : &command.target);
            *APPEND(merger->arena, placed.variants) = command;
        }
        *APPEND(merger->arena, merger->merged->commands) = placed;
    }
}

/* What an earlier frame has left in memory that is not shared is no set-up. If it matters, the frames will
 * not verify without it. */
static bool is_left_by_a_frame(const struct merger *merger, size_t entry, const struct snapshot *snapshot)
{
    entry_set sharers = head_of(merger, entry, snapshot->allocation)->entries;
    for (size_t other = 0; other < merger->frames->timeline->entries.count; other++) {
        const struct layout *part = &merger->parts[other];
        size_t end = 0;
        while (!(sharers & ENTRY_FLAG(other)) && end < part->frames->count &&
               part->frames->places[end][0] < snapshot->place)
            end++;
        for (size_t run = end - min_size(end, RUNS_COMPARED); run < end; run++)
            for (size_t local = 0;
                 merger->last_set_up[snapshot->root] <= frame_places(part->frames, run).end &&
                 local < part->origins.count;
                 local++) {
                const struct variable *variable = &part->variables[local];
                size_t drift = variable_drift(part->frames, variable, run);
                if (variable_root(part->frames, variable, run) == snapshot->root &&
                    spans_overlap(snapshot->span,
                                  (struct span){variable->span.start + drift, variable->span.end + drift}))
                    return true;
            }
    }
    return false;
}

/* Those of the entry point that ran first count, so they come last. */
static void add_snapshots(const struct merger *merger)
{
    size_t count = merger->frames->timeline->entries.count;
    for (size_t before = NONE, added = 0; added < count; added++) {
        size_t entry = NONE;
        for (size_t other = 0; other < count; other++) {
            size_t start = merger->parts[other].frames->places[0][0];
            if (start < before && (entry == NONE || start > merger->parts[entry].frames->places[0][0]))
                entry = other;
        }
        before = merger->parts[entry].frames->places[0][0];
        EACH (own, merger->parts[entry].snapshots)
            if (!is_left_by_a_frame(merger, entry, own))
                *APPEND(merger->arena, merger->merged->snapshots) = (struct snapshot){
                    own->place, own->root, own->span, head_of(merger, entry, own->allocation)->allocation,
                    own->offset + shift_of(merger, entry, own->allocation)};
    }
}

thneed_status merge_layouts(struct arena *arena, const struct frames *frames, const struct layout *parts,
                            struct layout *merged)
{
    const struct timeline *timeline = frames->timeline;
    struct merger merger = {arena, frames, parts, .merged = merged};
    const thneed_model *traced = &frames->trace->objects;
    *merged = (struct layout){frames, .objects = {.app = traced->app,
                                                  .hints = traced->hints,
                                                  .targets = traced->targets,
                                                  .programs = traced->programs,
                                                  .schedule = timeline->schedule,
                                                  .phase_count = 1}};
    thneed_model *objects = &merged->objects;
    ENUMERATE (index, entry, timeline->entries) {
        *APPEND(arena, objects->entries) = entry->name;
        add_members(&merger, index);
        merged->offsets_vary |= parts[index].offsets_vary;
        for (size_t step = objects->phase_count; objects->phase_count % parts[index].objects.phase_count;)
            objects->phase_count += step;
        if (objects->phase_count > MAX_PHASES)
            return FAIL(
                THNEED_ERROR_UNSUPPORTED,
                "the rings of the app's entry points come round together only after more than %d frames",
                MAX_PHASES);
    }
    find_set_up(&merger);
    for (size_t entry = 0; entry < timeline->entries.count; entry++)
        for (size_t other = 0; other < timeline->entries.count; other++)
            if (other != entry)
                share_memory(&merger, entry, other);
    merged->rotates = NEW(arena, bool, merger.members.count);
    add_allocations(&merger);
    for (size_t entry = 0; entry < timeline->entries.count; entry++)
        add_commands(&merger, entry);
    add_snapshots(&merger);
    return THNEED_OK;
}

/* From runs to entry points, and the frames that they make up. */
#include "distill/entries/runs.h"

#include <string.h>

/* Where a kind's runs stand in a frame. */
enum part { PART_PRELUDE, PART_LEADER, PART_FOLLOWER, PART_COUNT };

struct builder {
    const struct runs *runs;
    const index_list *by_kind;
    const size_t *predecessors;
    size_t *entry_of_kind;
    enum part parts[MAX_ENTRIES];
    struct timeline *timeline;
    size_t length; /* of all entry points */
};

static enum part find_part(const struct builder *builder, size_t kind)
{
    const struct runs *runs = builder->runs;
    const index_list *own = &builder->by_kind[kind];
    if (kind == runs->first_kind || count_new_bytes(runs, builder->predecessors, own))
        return PART_LEADER;
    if (!count_read_bytes(runs, &runs->list.items[LAST(*own)]))
        return PART_PRELUDE;
    EACH (index, *own)
        if (builder->predecessors[*index] == NONE ||
            runs->list.items[builder->predecessors[*index]].kind == kind)
            return PART_LEADER;
    return PART_FOLLOWER;
}

static void add_entry(struct builder *builder, size_t kind, enum part part)
{
    const struct runs *runs = builder->runs;
    place_lists places = {0};
    EACH (index, builder->by_kind[kind])
        *APPEND(runs->trace->arena, places) = runs->list.items[*index].places.items;
    size_t length = runs->list.items[builder->by_kind[kind].items[0]].places.count;
    builder->parts[builder->entry_of_kind[kind] = builder->timeline->entries.count] = part;
    *APPEND(runs->trace->arena, builder->timeline->entries) =
        (struct entry){.runs = frames_at(runs->trace, places, length), .first_position = builder->length};
    builder->length += length;
}

/* They are numbered as they first ran, but for preludes, which come last: entry0 is what a user looks for. */
static bool add_entries(struct builder *builder)
{
    struct arena *arena = builder->runs->trace->arena;
    index_list kinds = {0};
    ENUMERATE (index, run, builder->runs->list)
        if (builder->by_kind[run->kind].items[0] == index)
            *APPEND(arena, kinds) = run->kind;
    if (kinds.count < 2 || kinds.count > MAX_ENTRIES)
        return false;
    enum part parts[MAX_ENTRIES];
    size_t preludes = 0;
    ENUMERATE (index, kind, kinds)
        preludes += (parts[index] = find_part(builder, *kind)) == PART_PRELUDE;
    for (enum part part = 0; part < PART_COUNT; part++)
        ENUMERATE (index, kind, kinds)
            if (parts[index] == part)
                add_entry(builder, *kind, part);
    ENUMERATE (index, entry, builder->timeline->entries)
        entry->name = arena_format(arena, "entry%zu", (index + kinds.count - preludes) % kinds.count);
    return preludes < kinds.count;
}

static place_lists gather_frames(const struct builder *builder)
{
    const struct runs *runs = builder->runs;
    struct arena *arena = runs->trace->arena;
    place_lists frames = {0};
    builder->timeline->sets = NEW(arena, entry_set, runs->list.count);
    ENUMERATE (index, run, runs->list) {
        size_t own = builder->entry_of_kind[run->kind],
               before = index ? builder->entry_of_kind[run[-1].kind] : NONE;
        bool joins = index > 0 && builder->predecessors[index] == index - 1 && before < own &&
                     (builder->parts[own] == PART_FOLLOWER || builder->parts[before] == PART_PRELUDE);
        if (!joins)
            *APPEND(arena, frames) =
                memset(NEW(arena, size_t, builder->length), 0xff, builder->length * sizeof(size_t));
        struct entry *entry = &builder->timeline->entries.items[own];
        memcpy(LAST(frames) + entry->first_position, run->places.items, run->places.count * sizeof(size_t));
        *APPEND(arena, entry->frames) = frames.count - 1;
        builder->timeline->sets[frames.count - 1] |= ENTRY_FLAG(own);
    }
    return frames;
}

/* What a thread does after its last run: the start of another, or tidying up. */
static bool is_harmless_end(const struct builder *builder, size_t first)
{
    const struct trace *trace = builder->runs->trace;
    entry_set begun = ALL_ENTRIES;
    bool has_results = false;
    for (size_t place = first, position = 0; place < trace->operations.count; place++) {
        const struct event *operation = operation_at(trace, place);
        if (operation->thread != operation_at(trace, first)->thread)
            continue;
        has_results |= gives_results(operation);
        entry_set fitting = 0;
        ENUMERATE (index, entry, builder->timeline->entries)
            if (position + 1 < entry->runs.length + !gives_results(operation) &&
                frame_operation(&entry->runs, 0, position)->signature == operation->signature)
                fitting |= ENTRY_FLAG(index);
        begun &= fitting;
        position++;
    }
    return begun || (!has_results && trace->ending == ENDING_EXIT);
}

/* Set-up lies before or within an entry point's first run, or a JIT's second, or on a thread without runs. */
static size_t find_odd_place(const struct builder *builder)
{
    const struct runs *runs = builder->runs;
    const struct trace *trace = runs->trace;
    size_t *owners = NEW(trace->arena, size_t, trace->operations.count), odd = NONE; /* plus one */
    struct table next_run = {0}, end_of_thread = {0};
    ENUMERATE (index, run, runs->list) {
        EACH (place, run->places)
            owners[*place] = index + 1;
        table_set(&end_of_thread, trace->arena, run_thread(runs, run), LAST(run->places) + 1);
    }
    for (size_t place = trace->operations.count; place-- > runs->list.items[0].places.items[0];) {
        const struct event *operation = operation_at(trace, place);
        size_t next = table_get(&next_run, operation->thread),
               end = table_get(&end_of_thread, operation->thread);
        const index_list *alike = next == NONE ? NULL : &builder->by_kind[runs->list.items[next].kind];
        bool reads = reads_back(operation, CROSSING_CALL);
        if (owners[place])
            table_set(&next_run, trace->arena, operation->thread, owners[place] - 1);
        else if (alike ? next != alike->items[0] && (reads || next != alike->items[1]) : end == NONE && reads)
            odd = place;
    }
    for (size_t place = 0; place < min_size(odd, trace->operations.count); place++) {
        size_t thread = operation_at(trace, place)->thread;
        if (place < table_get(&end_of_thread, thread))
            continue;
        table_set(&end_of_thread, trace->arena, thread, NONE);
        odd = is_harmless_end(builder, place) ? odd : place;
    }
    return odd;
}

bool find_entries(const struct trace *trace, struct entry_search search, struct frames *frames)
{
    struct runs runs = (search.by_marks ? find_marked_runs : find_runs_of_pieces)(trace, search);
    if (!search.by_marks)
        join_kinds(&runs);
    struct runs apart = runs;
    DETACH(trace->arena, apart.list);
    if (search.first != FIRST_AS_OTHERS && set_first_frame_apart(&apart, search))
        runs = apart;
    struct timeline *timeline = NEW(trace->arena, struct timeline, 1);
    struct builder builder = {&runs, list_runs_by_kind(&runs), find_predecessors(&runs),
                              NEW(trace->arena, size_t, runs.kind_count), .timeline = timeline};
    if (!add_entries(&builder))
        return false;
    *frames = frames_at(trace, gather_frames(&builder), builder.length);
    frames->timeline = timeline;
    timeline->odd_place = find_odd_place(&builder);
    find_schedule(frames, timeline);
    /* Without a schedule, nothing would make sure that a first frame comes first. */
    return runs.first_kind == NONE || timeline->schedule.frames.count;
}

static size_t count_fed_runs(const struct trace *trace, const struct period *period, size_t *kinds)
{
    struct runs runs = find_runs_of_pieces(trace, (struct entry_search){.reads = period->reads});
    join_kinds(&runs);
    const index_list *by_kind = list_runs_by_kind(&runs);
    const size_t *predecessors = find_predecessors(&runs);
    size_t count = 0;
    for (size_t kind = 0; kind < runs.kind_count; kind++) {
        size_t in_period = 0;
        EACH (index, by_kind[kind]) {
            size_t last = LAST(runs.list.items[*index].places);
            in_period += last < period->end && last >= period->end - period->length;
        }
        *kinds += by_kind[kind].count > 0;
        count += in_period && count_new_bytes(&runs, predecessors, &by_kind[kind]) ? in_period : 0;
    }
    return count;
}

/* Layers that are alike but for their weights, with host steps between them, recur too. */
bool folds_frames(const struct trace *trace, const struct period *period)
{
    size_t reads = 0, kinds = 0;
    for (size_t place = period->end - period->length; place < period->end; place++)
        reads += reads_back(operation_at(trace, place), period->reads);
    if (reads < 2 || count_fed_runs(trace, period, &kinds) < 2 || kinds < 2)
        return false;
    struct runs by_objects =
        find_runs_of_pieces(trace, (struct entry_search){period->reads, .by_objects = true});
    return !is_one_chain(&by_objects, (struct span){period->end - period->length, period->end});
}

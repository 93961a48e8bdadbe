/* What the runs of a kind take and give, and which kinds belong together. */
#include "distill/entries/runs.h"

#include <string.h>

enum { RUNS_LOOKED_AT = 8 };

index_list *list_runs_by_kind(const struct runs *runs)
{
    index_list *by_kind = NEW(runs->trace->arena, index_list, runs->kind_count);
    ENUMERATE (index, run, runs->list)
        *APPEND(runs->trace->arena, by_kind[run->kind]) = index;
    return by_kind;
}

size_t *find_predecessors(const struct runs *runs)
{
    size_t *predecessors = NEW(runs->trace->arena, size_t, runs->list.count);
    struct table latest = {0};
    ENUMERATE (index, run, runs->list) {
        predecessors[index] = table_get(&latest, run_thread(runs, run));
        table_set(&latest, runs->trace->arena, run_thread(runs, run), index);
    }
    return predecessors;
}

size_t count_read_bytes(const struct runs *runs, const struct run *run)
{
    size_t size = 0;
    for (size_t i = 0; i < run->places.count; i++)
        EACH (read, run_operation(runs, run, i)->after)
            size += counts_as_read(*read, runs->reads) ? (*read)->data.size : 0;
    return size;
}

bool has_upload(const struct event *operation, const struct event *like)
{
    EACH (upload, operation->before)
        if ((*upload)->data.data == like->data.data)
            return true;
    return false;
}

event_list find_changing_uploads(const struct runs *runs, const index_list *of_kind)
{
    event_list changing = {0};
    const struct run *last = &runs->list.items[LAST(*of_kind)];
    for (size_t i = 0; i < last->places.count; i++)
        EACH (upload, run_operation(runs, last, i)->before) {
            bool is_constant = true;
            for (size_t age = 1; age < min_size(of_kind->count, RUNS_LOOKED_AT); age++)
                is_constant &= has_upload(
                    run_operation(runs, &runs->list.items[of_kind->items[of_kind->count - 1 - age]], i),
                    *upload);
            if (!is_unchanged(*upload) && (!is_constant || (*upload)->stated == STATED_INPUT))
                *APPEND(runs->trace->arena, changing) = *upload;
        }
    return changing;
}

static bool holds_bytes(const event_list *transfers, struct bytes bytes)
{
    EACH (transfer, *transfers)
        if ((*transfer)->data.data == bytes.data ||
            memmem((*transfer)->data.data, (*transfer)->data.size, bytes.data, bytes.size))
            return true;
    return false;
}

size_t count_new_bytes(const struct runs *runs, const size_t *predecessors, const index_list *of_kind)
{
    size_t size = 0, last = LAST(*of_kind);
    event_list changing = find_changing_uploads(runs, of_kind);
    EACH (upload, changing) {
        bool is_known = false;
        for (size_t earlier = predecessors[last], age = 0;
             !is_known && earlier != NONE && age < RUNS_LOOKED_AT &&
             runs->list.items[earlier].kind != runs->list.items[last].kind;
             earlier = predecessors[earlier], age++)
            for (size_t i = 0; i < runs->list.items[earlier].places.count; i++) {
                const struct event *operation = run_operation(runs, &runs->list.items[earlier], i);
                is_known |= holds_bytes(&operation->before, (*upload)->data) ||
                            holds_bytes(&operation->after, (*upload)->data);
            }
        size += is_known ? 0 : (*upload)->data.size;
    }
    return size;
}

struct joiner {
    struct runs *runs;
    const index_list *by_kind;
    const size_t *predecessors;
    size_t *successors;
    size_t *leaders; /* for each kind, the one that it is joined to the end of, or NONE */
};

static uint64_t hash_kernel_names(const struct runs *runs, const struct run *run, uint64_t *sizes)
{
    uint64_t names = 0;
    for (size_t i = 0; i < run->places.count; i++) {
        const struct event *operation = run_operation(runs, run, i);
        if (operation->command.operation == OP_LAUNCH)
            names = hash_bytes(names, bytes_of_text(operation->command.launch.kernel));
        *sizes = hash_number(*sizes, operation->signature);
    }
    return names;
}

/* The host cannot have computed it from what it has read, or it is the same net at another size. */
static bool takes_data_of_its_own(const struct joiner *joiner, size_t kind)
{
    enum { MOST_GROWTH = 8 };
    const struct runs *runs = joiner->runs;
    size_t last = LAST(joiner->by_kind[kind]), before = joiner->predecessors[last];
    size_t new_bytes = count_new_bytes(runs, joiner->predecessors, &joiner->by_kind[kind]);
    size_t read_bytes = count_read_bytes(runs, &runs->list.items[before]);
    uint64_t sizes[2] = {0};
    bool has_same_kernels = hash_kernel_names(runs, &runs->list.items[last], &sizes[0]) ==
                            hash_kernel_names(runs, &runs->list.items[before], &sizes[1]);
    return read_bytes > 0 && new_bytes > FEW_NUMBERS_SIZE &&
           (new_bytes > MOST_GROWTH * read_bytes || (has_same_kernels && sizes[0] != sizes[1]));
}

bool is_one_chain(struct runs *runs, struct span places)
{
    struct joiner joiner = {runs, list_runs_by_kind(runs), .predecessors = find_predecessors(runs)};
    size_t beginnings = 0, *last_ends = NEW(runs->trace->arena, size_t, runs->kind_count);
    EACH (run, runs->list) {
        size_t end = LAST(run->places), since = end - last_ends[run->kind];
        last_ends[run->kind] = end;
        if (end < places.start || end >= places.end)
            continue;
        if (since != span_size(places) || joiner.predecessors[LAST(joiner.by_kind[run->kind])] == NONE)
            return false;
        beginnings += takes_data_of_its_own(&joiner, run->kind);
    }
    return beginnings <= 1;
}

/* The kind that each of these runs comes right after, and that nothing else does; else NONE. */
static size_t find_leader(const struct joiner *joiner, size_t kind)
{
    const struct run *runs = joiner->runs->list.items;
    size_t leader = NONE;
    EACH (index, joiner->by_kind[kind]) {
        size_t before = joiner->predecessors[*index];
        if (before == NONE || (leader != NONE && runs[before].kind != leader))
            return NONE;
        leader = runs[before].kind;
    }
    if (leader == NONE)
        return NONE;
    EACH (index, joiner->by_kind[leader])
        if (joiner->successors[*index] != NONE && runs[joiner->successors[*index]].kind != kind)
            return NONE;
    return takes_data_of_its_own(joiner, kind) ? NONE : leader;
}

void join_kinds(struct runs *runs)
{
    struct arena *arena = runs->trace->arena;
    size_t count = runs->list.count;
    struct joiner joiner = {runs, list_runs_by_kind(runs), find_predecessors(runs),
                            memset(NEW(arena, size_t, count), 0xff, count * sizeof(size_t)),
                            NEW(arena, size_t, runs->kind_count)};
    for (size_t index = 0; index < count; index++)
        if (joiner.predecessors[index] != NONE)
            joiner.successors[joiner.predecessors[index]] = index;
    bool *leads = NEW(arena, bool, runs->kind_count);
    for (size_t kind = 0; kind < runs->kind_count; kind++)
        if ((joiner.leaders[kind] = find_leader(&joiner, kind)) != NONE)
            leads[joiner.leaders[kind]] = true;
    run_list joined = {0};
    ENUMERATE (index, run, runs->list) {
        if (joiner.leaders[run->kind] != NONE)
            continue;
        struct run whole = {.kind = run->kind};
        size_t part = index;
        for (; part != NONE; part = joiner.successors[part]) {
            EACH (place, runs->list.items[part].places)
                *APPEND(arena, whole.places) = *place;
            if (!leads[runs->list.items[part].kind])
                break;
        }
        if (part != NONE) /* the app may have ended in the middle of it */
            *APPEND(arena, joined) = whole;
    }
    runs->list = joined;
}

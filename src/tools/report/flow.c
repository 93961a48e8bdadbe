/* Plays frames on paper: for each allocation it keeps whose bytes lie there now. */
#include "base/intervals.h"
#include "base/table.h"
#include "tools/report/report.h"

#include <stdlib.h>

/* A longer rotation's oldest values are not followed. */
enum { MAX_WARM_UP_FRAMES = 64 };

/* What is left of a value. */
struct remnant {
    size_t value, frame;
    span_set bytes;
    bool was_read;
    struct contents *place;
    size_t older; /* the value's previous remnant, plus one */
};

/* The remnants in one piece of memory, by their hulls and numbered in the order in which they were written.
 */
struct contents {
    struct intervals unread, read;
};

/* A command's footprints in one allocation, counted from its start. */
struct use {
    size_t allocation, value;
    span_set reads, writes, replaces;
};
typedef LIST(struct use) use_list;

struct walk {
    struct arena *arena;
    const struct analysis *analysis;
    struct flow flow;
    use_list *uses;             /* for each command */
    struct contents **contents; /* for each allocation */
    LIST(struct remnant) remnants;
    size_t *newest; /* for each value, its remnant, plus one */
    interval_list found, more;
    span_set *roles[ROLE_COUNT]; /* for each allocation */
    struct table known_edges;
    size_t frame;
    bool is_recording;
};

static size_t shared_size(span_set a, span_set b)
{
    size_t size = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count; a.items[i].end <= b.items[j].end ? i++ : j++)
        size += span_size(span_intersection(a.items[i], b.items[j]));
    return size;
}

static struct use *find_use(struct arena *arena, use_list *uses, size_t allocation)
{
    EACH (use, *uses)
        if (use->allocation == allocation)
            return use;
    struct use *use = APPEND(arena, *uses);
    use->allocation = allocation;
    return use;
}

static void gather_uses(struct walk *walk, size_t command)
{
    struct arena *arena = walk->arena;
    EACH (footprint, walk->analysis->effects[command].footprints) {
        const struct view *view = &walk->analysis->model->views.items[footprint->view];
        struct use *use = find_use(arena, &walk->uses[command], view->allocation);
        use->reads = spans_union(arena, use->reads, spans_shifted(arena, footprint->reads, view->offset));
        use->writes = spans_union(arena, use->writes, spans_shifted(arena, footprint->writes, view->offset));
        use->replaces =
            spans_union(arena, use->replaces, spans_shifted(arena, footprint->overwrites, view->offset));
    }
    EACH (use, walk->uses[command]) {
        walk->flow.weights_read[command] +=
            shared_size(use->reads, walk->roles[ROLE_WEIGHTS][use->allocation]);
        /* Bytes that it reads and may leave as they are reach later readers through it. */
        span_set in_place = spans_without(arena, use->writes, spans_without(arena, use->writes, use->reads));
        use->replaces = spans_union(arena, use->replaces, in_place);
        use->value = walk->flow.values.count;
        if (use->writes.count)
            *APPEND(arena, walk->flow.values) =
                (struct flow_value){command, use->allocation, use->writes, NONE, NONE};
    }
}

/* The frames of several phases give many of the same edges. */
static void add_edge(struct walk *walk, const struct flow_edge *edge)
{
    if (!edge->size || !walk->is_recording)
        return;
    size_t fields[] = {edge->first, edge->last, edge->reader, edge->allocation, edge->is_carried};
    uint64_t key = HASH_OBJECT(0, fields);
    if (table_get(&walk->known_edges, key) != NONE)
        return;
    table_set(&walk->known_edges, walk->arena, key, walk->flow.edges.count);
    *APPEND(walk->arena, walk->flow.edges) = *edge;
}

static int compare_numbers(const void *one, const void *other)
{
    const struct interval *a = one, *b = other;
    return a->number < b->number ? -1 : a->number > b->number;
}

/* Lists those that may have some of the bytes in walk->found, the oldest first. */
static void find_remnants(struct walk *walk, const struct contents *contents, span_set bytes, bool only_read)
{
    intervals_find(walk->arena, &contents->read, spans_hull(bytes), &walk->found);
    intervals_find(walk->arena, &contents->unread, only_read ? (struct span){0, 0} : spans_hull(bytes),
                   &walk->more);
    EACH (unread, walk->more)
        *APPEND(walk->arena, walk->found) = *unread;
    if (walk->found.count > 1)
        qsort(walk->found.items, walk->found.count, sizeof *walk->found.items, compare_numbers);
}

static void update(struct walk *walk, size_t number, span_set bytes, bool was_read)
{
    struct remnant *remnant = &walk->remnants.items[number];
    struct contents *place = remnant->place;
    if (bytes.items == remnant->bytes.items && was_read == remnant->was_read)
        return;
    if (remnant->bytes.count)
        intervals_remove(remnant->was_read ? &place->read : &place->unread,
                         (struct interval){spans_hull(remnant->bytes), number});
    if (bytes.count)
        intervals_add(walk->arena, was_read ? &place->read : &place->unread,
                      (struct interval){spans_hull(bytes), number});
    remnant->bytes = bytes;
    remnant->was_read = was_read;
}

static void erase(struct walk *walk, size_t number, span_set bytes)
{
    const struct remnant *remnant = &walk->remnants.items[number];
    update(walk, number, spans_without(walk->arena, remnant->bytes, bytes), remnant->was_read);
}

static void play_read(struct walk *walk, size_t command, const struct use *use)
{
    struct flow_edge edge = {0};
    find_remnants(walk, walk->contents[use->allocation], use->reads, false);
    EACH (found, walk->found) {
        const struct remnant *remnant = &walk->remnants.items[found->number];
        size_t size = shared_size(remnant->bytes, use->reads);
        if (!size)
            continue;
        struct flow_value *value = &walk->flow.values.items[remnant->value];
        bool is_carried = remnant->frame != walk->frame;
        size_t *reader = is_carried ? &value->carried_reader : &value->last_reader;
        *reader = *reader == NONE ? command : max_size(*reader, command);
        update(walk, found->number, remnant->bytes, true);
        if (!edge.size || value->writer != edge.last + 1 || is_carried != edge.is_carried) {
            add_edge(walk, &edge);
            edge = (struct flow_edge){value->writer, 0, command, use->allocation, 0, is_carried};
        }
        edge.last = value->writer;
        edge.size += size;
    }
    edge.size = min_size(edge.size, spans_size(use->reads));
    add_edge(walk, &edge);
}

/* Nothing is certain of a launch that was not traced. It is taken to replace what has been read, as in a
 * reused buffer, and to add to what has not, as in a tensor that is written in parts. */
static void play_write(struct walk *walk, size_t command, const struct use *use)
{
    struct contents *contents = walk->contents[use->allocation];
    bool is_traced = walk->analysis->effects[command].is_traced;
    size_t *link = &walk->newest[use->value];
    for (size_t number; (number = *link - 1) != NONE;) {
        struct remnant *own = &walk->remnants.items[number];
        if (own->place == contents)
            erase(walk, number, use->writes);
        if (own->bytes.count)
            link = &own->older;
        else
            *link = own->older;
    }
    find_remnants(walk, contents, is_traced ? use->replaces : use->writes, use->replaces.count == 0);
    EACH (found, walk->found)
        erase(walk, found->number,
              !is_traced && walk->remnants.items[found->number].was_read ? use->writes : use->replaces);
    *APPEND(walk->arena, walk->remnants) =
        (struct remnant){use->value, walk->frame, .place = contents, .older = walk->newest[use->value]};
    walk->newest[use->value] = walk->remnants.count;
    update(walk, walk->remnants.count - 1, use->writes, false);
}

static void end_frame(struct walk *walk)
{
    const thneed_model *model = walk->analysis->model;
    EACH (rotation, model->rotations)
        for (size_t i = 0; i + 1 < rotation->count; i++) {
            struct contents *first = walk->contents[rotation->items[i]];
            walk->contents[rotation->items[i]] = walk->contents[rotation->items[i + 1]];
            walk->contents[rotation->items[i + 1]] = first;
        }
    for (size_t i = 0; i < model->allocations.count; i++) {
        find_remnants(walk, walk->contents[i], walk->roles[ROLE_SCRATCH][i], false);
        EACH (found, walk->found)
            erase(walk, found->number, walk->roles[ROLE_SCRATCH][i]);
    }
}

static void play_frame(struct walk *walk)
{
    const thneed_model *model = walk->analysis->model;
    ENUMERATE (index, command, model->commands) {
        if (!command_runs_in_turn(model, command, walk->frame))
            continue;
        EACH (use, walk->uses[index])
            if (use->reads.count)
                play_read(walk, index, use);
        EACH (use, walk->uses[index])
            if (use->writes.count)
                play_write(walk, index, use);
    }
    end_frame(walk);
}

static span_set *find_role(struct arena *arena, const thneed_model *model, enum role role)
{
    span_set *sets = NEW(arena, span_set, model->allocations.count);
    ENUMERATE (index, allocation, model->allocations)
        EACH (range, allocation->ranges)
            if (range->role == role)
                spans_extend(arena, &sets[index], range_span(range));
    return sets;
}

struct flow flow_trace(struct arena *arena, const struct analysis *analysis)
{
    const thneed_model *model = analysis->model;
    struct walk walk = {arena, analysis, .flow.weights_read = NEW(arena, size_t, model->commands.count),
                        .uses = NEW(arena, use_list, model->commands.count),
                        .contents = NEW(arena, struct contents *, model->allocations.count)};
    for (size_t i = 0; i < model->allocations.count; i++)
        walk.contents[i] = NEW(arena, struct contents, 1);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        walk.roles[role] = find_role(arena, model, role);
    for (size_t command = 0; command < model->commands.count; command++)
        gather_uses(&walk, command);
    walk.newest = NEW(arena, size_t, walk.flow.values.count);
    size_t warm_up = model->phase_count;
    EACH (rotation, model->rotations)
        warm_up = max_size(warm_up, min_size(rotation->count, MAX_WARM_UP_FRAMES));
    for (; walk.frame < warm_up + model->phase_count; walk.frame++) {
        walk.is_recording = walk.frame >= warm_up;
        play_frame(&walk);
    }
    return walk.flow;
}

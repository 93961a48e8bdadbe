/* Plays frames on paper: for each allocation it keeps whose bytes lie there now. */
#include "base/table.h"
#include "tools/report/report.h"

/* A longer rotation's oldest values are not followed. */
enum { MAX_WARM_UP_FRAMES = 64 };

/* What is left of a value. */
struct remnant {
    size_t value, frame;
    span_set bytes;
    bool was_read;
};
typedef LIST(struct remnant) remnant_list;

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
    use_list *uses;              /* for each command */
    remnant_list *contents;      /* for each allocation */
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

static bool hulls_meet(span_set a, span_set b)
{
    return a.count && b.count && a.items[0].start < LAST(b).end && b.items[0].start < LAST(a).end;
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

static void play_read(struct walk *walk, size_t command, const struct use *use)
{
    struct flow_edge edge = {0};
    EACH (remnant, walk->contents[use->allocation]) {
        size_t size = hulls_meet(remnant->bytes, use->reads) ? shared_size(remnant->bytes, use->reads) : 0;
        if (!size)
            continue;
        struct flow_value *value = &walk->flow.values.items[remnant->value];
        bool is_carried = remnant->frame != walk->frame;
        size_t *reader = is_carried ? &value->carried_reader : &value->last_reader;
        *reader = *reader == NONE ? command : max_size(*reader, command);
        remnant->was_read = true;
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

static void drop_empty(remnant_list *contents)
{
    size_t kept = 0;
    EACH (remnant, *contents)
        if (remnant->bytes.count)
            contents->items[kept++] = *remnant;
    contents->count = kept;
}

/* Nothing is certain of a launch that was not traced. It is taken to replace what has been read, as in a
 * reused buffer, and to add to what has not, as in a tensor that is written in parts. */
static void play_write(struct walk *walk, size_t command, const struct use *use)
{
    remnant_list *contents = &walk->contents[use->allocation];
    bool is_traced = walk->analysis->effects[command].is_traced;
    EACH (remnant, *contents) {
        if (!hulls_meet(remnant->bytes, use->writes))
            continue;
        bool is_stale = remnant->value == use->value || (!is_traced && remnant->was_read);
        remnant->bytes = spans_without(walk->arena, remnant->bytes, is_stale ? use->writes : use->replaces);
    }
    drop_empty(contents);
    *APPEND(walk->arena, *contents) = (struct remnant){use->value, walk->frame, use->writes, false};
}

static void end_frame(struct walk *walk)
{
    const thneed_model *model = walk->analysis->model;
    EACH (rotation, model->rotations)
        for (size_t i = 0; i + 1 < rotation->count; i++) {
            remnant_list first = walk->contents[rotation->items[i]];
            walk->contents[rotation->items[i]] = walk->contents[rotation->items[i + 1]];
            walk->contents[rotation->items[i + 1]] = first;
        }
    for (size_t i = 0; i < model->allocations.count; i++) {
        EACH (remnant, walk->contents[i])
            remnant->bytes = spans_without(walk->arena, remnant->bytes, walk->roles[ROLE_SCRATCH][i]);
        drop_empty(&walk->contents[i]);
    }
}

static void play_frame(struct walk *walk)
{
    const thneed_model *model = walk->analysis->model;
    ENUMERATE (index, command, model->commands) {
        if (!command_runs_in_frame(model, command, walk->frame))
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
                        .contents = NEW(arena, remnant_list, model->allocations.count)};
    for (enum role role = 0; role < ROLE_COUNT; role++)
        walk.roles[role] = find_role(arena, model, role);
    for (size_t command = 0; command < model->commands.count; command++)
        gather_uses(&walk, command);
    size_t warm_up = model->phase_count;
    EACH (rotation, model->rotations)
        warm_up = max_size(warm_up, min_size(rotation->count, MAX_WARM_UP_FRAMES));
    for (; walk.frame < warm_up + model->phase_count; walk.frame++) {
        walk.is_recording = walk.frame >= warm_up;
        play_frame(&walk);
    }
    return walk.flow;
}

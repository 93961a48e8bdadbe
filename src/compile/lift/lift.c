#include "compile/lift/lift.h"
#include "base/table.h"
#include "compile/lift/fit.h"

enum { MOST_PIECES = 12 };

/* The written elements of an area are covered piece by piece, each with a statement. */
struct cover {
    struct probe probe;
    struct guess guess;
    size_t area, size;
    bool *is_open;
    struct form first_store; /* whose steps give the area its dimensions */
};

static bool stays_inside(const struct statement *statement, const struct names *memories)
{
    bool does = true;
    EACH_ACCESS(access, statement)
    {
        struct interval range = form_range(statement, access, &access->place);
        does &= range.least >= 0 && range.most < (int64_t)memories[access->memory].count;
    }
    return does;
}

/* Whatever moves with both indexes of a bound, or is guarded by it, moves with its value. */
static bool has_plain_windows(const struct statement *statement)
{
    bool has = true;
    for (size_t i = 0; i < statement->bound_count; i++)
        EACH_ACCESS(access, statement)
        {
            index_set tied = guarded_indexes(statement, 1U << i);
            bool is_concerned = access->guards >> i & 1 || !(tied & ~form_indexes(&access->place));
            has &= !is_concerned || window_step(&statement->bounds[i], &access->place);
        }
    return has;
}

/* With a source, checks what the statement stores. Without, keeps that for the statements that follow. */
static bool run_on_names(const struct cover *cover, const struct statement *statement,
                         const struct source *source)
{
    const struct memory_access *store = first_store(statement);
    index_set outputs = output_indexes(statement);
    size_t count = count_points(statement, outputs), points[BATCH];
    uint32_t names[BATCH];
    int64_t point[MAX_INDEXES] = {0};
    bool holds = stays_inside(statement, cover->guess.memories.items) && has_plain_windows(statement);
    for (size_t start = 0; holds && start < count; start += BATCH) {
        size_t length = min_size(BATCH, count - start);
        for (size_t i = 0; i < length; i++)
            points[i] = start + i;
        name_points(statement, cover->guess.memories.items, points, length, names);
        for (size_t i = 0; holds && i < length; i++) {
            find_point(statement, outputs, start + i, point);
            size_t place = (size_t)form_at(&store->place, point);
            holds = place == (source ? source->places[start + i] : start + i) &&
                    (!source || names[i] == cover->probe.written[cover->area].names[place]);
            if (!source)
                cover->guess.memories.items[store->memory].items[place] = names[i];
        }
    }
    return holds;
}

static struct source source_of(const struct cover *cover, const bool *is_chosen)
{
    uint32_t *places = NEW(&memory, uint32_t, cover->size), *shapes = NEW(&memory, uint32_t, cover->size);
    size_t count = 0;
    for (size_t place = 0; place < cover->size; place++)
        if (is_chosen[place]) {
            shapes[count] = cover->probe.written[cover->area].shapes[place];
            places[count++] = (uint32_t)place;
        }
    return (struct source){cover->area, count, places, .shapes = shapes};
}

static bool try_piece(struct cover *cover, const bool *is_chosen)
{
    struct source source = source_of(cover, is_chosen);
    struct guess before = cover->guess;
    bool holds = source.count && guess_statement(&source, &cover->guess);
    for (size_t i = before.statements.count; holds && i < cover->guess.statements.count; i++)
        holds = run_on_names(cover, &cover->guess.statements.items[i],
                             i + 1 == cover->guess.statements.count ? &source : NULL);
    if (!holds) {
        cover->guess = before;
        return false;
    }
    for (size_t i = 0; i < source.count; i++)
        cover->is_open[source.places[i]] = false;
    if (!form_indexes(&cover->first_store))
        cover->first_store = first_store(&LAST(cover->guess.statements))->place;
    return true;
}

/* Grows from the first chosen element along each dimension in turn, as far as all of it is chosen. */
static bool *carve_box(const struct cover *cover, const bool *is_chosen, size_t first)
{
    size_t sorted[MAX_INDEXES],
        count = sort_indexes(&cover->first_store, form_indexes(&cover->first_store), sorted);
    index_list box = {0};
    *APPEND(&memory, box) = first;
    for (size_t i = 0; i < count; i++) {
        size_t step = (size_t)cover->first_store.steps[sorted[i]], slab = box.count;
        size_t next = i + 1 < count ? (size_t)cover->first_store.steps[sorted[i + 1]] : cover->size;
        for (size_t shift = step; first % next + shift < next; shift += step) {
            bool is_whole = true;
            for (size_t j = 0; is_whole && j < slab; j++)
                is_whole = box.items[j] + shift < cover->size && is_chosen[box.items[j] + shift];
            if (!is_whole)
                break;
            for (size_t j = 0; j < slab; j++) {
                size_t place = box.items[j] + shift;
                *APPEND(&memory, box) = place;
            }
        }
    }
    bool *is_inside = NEW(&memory, bool, cover->size);
    EACH (place, box)
        is_inside[*place] = true;
    return is_inside;
}

/* All that loads from the same areas as the fullest element; or else what is like it; or else a box of that.
 */
static bool add_piece(struct cover *cover, const struct source *open)
{
    const struct written *written = &cover->probe.written[cover->area];
    size_t fullest = find_fullest(open);
    bool *is_chosen = NEW(&memory, bool, cover->size), is_mixed = false;
    if (fullest == NONE)
        return false;
    uint64_t areas = probe_expression(cover->area, open->places[fullest])->areas;
    struct table is_akin = {0}; /* by shape */
    for (size_t i = 0; i < open->count; i++) {
        size_t place = open->places[i];
        if (table_get(&is_akin, open->shapes[i]) == NONE)
            table_set(&is_akin, &memory, open->shapes[i],
                      probe_expression(cover->area, place)->areas == areas);
        is_chosen[place] = table_get(&is_akin, open->shapes[i]);
        is_mixed |= is_chosen[place] && written->shapes[place] != open->shapes[fullest];
    }
    if (is_mixed && try_piece(cover, is_chosen))
        return true;
    for (size_t place = 0; place < cover->size; place++)
        is_chosen[place] = cover->is_open[place] && written->shapes[place] == open->shapes[fullest];
    return try_piece(cover, is_chosen) ||
           (form_indexes(&cover->first_store) &&
            try_piece(cover, carve_box(cover, is_chosen, open->places[fullest])));
}

static bool cover_area(struct cover *cover)
{
    const struct written *written = &cover->probe.written[cover->area];
    cover->size = cover->probe.memories[cover->area].count;
    cover->is_open = NEW(&memory, bool, cover->size);
    cover->first_store = (struct form){0};
    for (size_t place = 0; place < cover->size; place++)
        cover->is_open[place] = written->writers[place] != 0;
    for (size_t piece = 0;; piece++) {
        struct source open = source_of(cover, cover->is_open);
        if (!open.count || piece == MOST_PIECES || !add_piece(cover, &open))
            return !open.count;
    }
}

static bool cover_in_either_order(struct cover *cover)
{
    struct guess before = cover->guess;
    for (size_t keeps = 0; keeps < 2; keeps++) {
        probe_keep_order(keeps);
        cover->guess = before;
        if (cover_area(cover))
            return true;
    }
    return false;
}

static bool overlap(const struct statement *one, const struct memory_access *a, const struct statement *other,
                    const struct memory_access *b)
{
    struct interval first = form_range(one, a, &a->place), second = form_range(other, b, &b->place);
    return a->memory == b->memory && first.least <= second.most && second.least <= first.most;
}

/* The statements speak of what memory held before the launch, and take their points in any order. */
static bool overwrites_what_it_needs(const struct guess *guess, size_t area_count)
{
    bool does = false;
    EACH (writer, guess->statements) {
        const struct memory_access *store = first_store(writer);
        for (const struct statement *reader = writer;
             store->memory < area_count && reader <= &LAST(guess->statements); reader++)
            EACH_ACCESS(load, reader)
        does |= !is_store(load) && overlap(writer, store, reader, load) &&
                (reader != writer || memcmp(&load->place, &store->place, sizeof load->place) != 0);
    }
    return does;
}

bool *find_areas_only_read(const struct item *item, const struct batch *batch)
{
    bool *is_only_read = memset(NEW(&memory, bool, batch->areas.count + 1), true, batch->areas.count);
    ENUMERATE (index, argument, item->variant->command->launch.arguments) {
        unsigned parameter = (unsigned)(PARAMETER_ARGUMENTS + index + 1);
        if (argument->kind == ARGUMENT_VIEW &&
            !LLVMGetEnumAttributeAtIndex(item->function, parameter, attribute_kind("readonly")) &&
            !LLVMGetEnumAttributeAtIndex(item->function, parameter, attribute_kind("readnone")))
            is_only_read[batch->seats[index].area] = false;
    }
    return is_only_read;
}

struct lifted lift(struct item item, const struct plan *plan, const struct batch *batch)
{
    struct cover cover = {0};
    if (probe_open(item, plan, batch, &cover.probe) != THNEED_OK)
        return (struct lifted){.obstacle = thneed_last_error()};
    for (size_t area = 0; area < batch->areas.count; area++)
        *APPEND(&memory, cover.guess.memories) = cover.probe.memories[area];
    for (cover.area = 0; cover.area < batch->areas.count; cover.area++)
        if (cover.probe.written[cover.area].writers && !cover_in_either_order(&cover))
            return (struct lifted){.obstacle = "its outputs are not a few boxes with one formula each"};
    if (overwrites_what_it_needs(&cover.guess, batch->areas.count))
        return (struct lifted){.obstacle = "it overwrites what it reads elsewhere"};
    return (struct lifted){{cover.guess.statements.items, cover.guess.statements.count, 0},
                           .obstacle = cover.guess.statements.count ? NULL : "it writes nothing"};
}

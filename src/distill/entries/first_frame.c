/* A first frame may be unlike all others: a language model reads its prompt at once, and a tracker takes a
 * reference picture. It ran once, so its inputs are told by their likeness to those of the other frames. */
#include "distill/entries/runs.h"

#include <string.h>

enum { LONGEST_PROMPT = 16 << 10 };

struct likeness {
    const struct runs *runs;
    event_list inputs;          /* of the kinds' last runs */
    bool takes_numbers;         /* as scalars, or in small uploads */
    struct table takes_scalars; /* signatures of launches whose scalars change */
    bool *is_lasting,
        *is_input_root; /* for each root: those last runs name it, and some run's input goes there */
    const struct event *first_input;
};

static size_t root_of(const struct trace *trace, const struct event *upload)
{
    return trace_view(trace, upload->command.target.view)->allocation;
}

static void study_kind(struct likeness *likeness, const index_list *of_kind)
{
    const struct runs *runs = likeness->runs;
    struct arena *arena = runs->trace->arena;
    event_list inputs = find_changing_uploads(runs, of_kind);
    const struct run *last = &runs->list.items[LAST(*of_kind)];
    EACH (input, inputs) {
        *APPEND(arena, likeness->inputs) = *input;
        likeness->takes_numbers |= (*input)->data.size <= sizeof(uint64_t);
    }
    for (size_t i = 0; i < last->places.count; i++) {
        const struct event *operation = run_operation(runs, last, i);
        EACH_VIEW (view, &operation->command)
            likeness->is_lasting[trace_view(runs->trace, view)->allocation] = true;
        EACH (index, *of_kind) {
            const struct event *other = run_operation(runs, &runs->list.items[*index], i);
            if (hash_scalars(other) != hash_scalars(operation)) {
                table_set(&likeness->takes_scalars, arena, operation->signature, 0);
                likeness->takes_numbers = true;
            }
            EACH (upload, other->before)
                EACH (input, inputs)
                    if (index > of_kind->items && (*upload)->data.size == (*input)->data.size &&
                        has_upload(operation, *input))
                        likeness->is_input_root[root_of(runs->trace, *upload)] = true;
        }
    }
}

static bool is_input(const struct likeness *likeness, const struct event *upload)
{
    size_t root = root_of(likeness->runs->trace, upload);
    const struct event *first = likeness->first_input;
    if (is_unchanged(upload) || upload->stated != STATED_NOTHING)
        return upload->stated == STATED_INPUT;
    if (first && upload->data.size > sizeof(uint64_t) &&
        memmem(first->data.data, first->data.size, upload->data.data, upload->data.size))
        return true;
    if (likeness->is_lasting[root] && !likeness->is_input_root[root])
        return false;
    EACH (input, likeness->inputs)
        if (may_be_input(upload, *input))
            return true;
    return likeness->takes_numbers && upload->data.size <= LONGEST_PROMPT &&
           !bytes_all_equal(upload->data, 0);
}

static const struct event *find_first_input(const struct likeness *likeness, const struct run *first)
{
    const struct event *found = NULL;
    for (size_t place = first->places.items[0] + 1, end = LAST(first->places) + 1; place <= end; place++)
        EACH (upload, operation_at(likeness->runs->trace, place - 1)->before)
            if (likeness->is_input_root[root_of(likeness->runs->trace, *upload)] &&
                (!found || (*upload)->issued > found->issued))
                found = *upload;
    return found;
}

/* Going back from the end, the earliest operation that takes an input, short of the loading. NONE if there is
 * none. Before the limit, a read-back ends the search. */
static size_t find_start(const struct likeness *likeness, size_t end, size_t limit)
{
    const struct trace *trace = likeness->runs->trace;
    size_t start = NONE;
    for (size_t place = end; place-- > 0;) {
        const struct event *operation = operation_at(trace, place);
        if (place < limit && start != NONE && reads_back(operation, likeness->runs->reads))
            break;
        bool is_fed = table_get(&likeness->takes_scalars, operation->signature) != NONE, loads = false;
        EACH (upload, operation->before) {
            is_fed |= is_input(likeness, *upload);
            loads |= !is_input(likeness, *upload) && !likeness->is_lasting[root_of(trace, *upload)] &&
                     (*upload)->data.size > LONGEST_PROMPT;
        }
        if (loads && !is_fed && place < limit)
            break;
        start = is_fed ? place : start;
    }
    return start;
}

static void state_uploads_of(const struct likeness *likeness, const struct run *run)
{
    for (size_t i = 0; i < run->places.count; i++)
        EACH (upload, run_operation(likeness->runs, run, i)->before)
            if (!is_unchanged(*upload))
                (*upload)->stated = is_input(likeness, *upload) ? STATED_INPUT : STATED_WEIGHT;
}

bool set_first_frame_apart(struct runs *runs, struct entry_search search)
{
    const struct trace *trace = runs->trace;
    size_t roots = trace->objects.allocations.count;
    if (runs->list.count < 3)
        return false;
    struct likeness likeness = {runs, .is_lasting = NEW(trace->arena, bool, roots),
                                .is_input_root = NEW(trace->arena, bool, roots)};
    const index_list *by_kind = list_runs_by_kind(runs);
    for (size_t kind = 0; kind < runs->kind_count; kind++)
        if (by_kind[kind].count)
            study_kind(&likeness, &by_kind[kind]);
    bool is_itself = search.first == FIRST_ITSELF;
    const struct run *first = &runs->list.items[0];
    size_t end = first[is_itself].places.items[0];
    if (is_itself)
        likeness.first_input = find_first_input(&likeness, first);
    while (!is_itself && end > 0 && !reads_back(operation_at(trace, end - 1), runs->reads))
        end--;
    size_t start = find_start(&likeness, end, is_itself ? first->places.items[0] : end);
    if (start == NONE)
        return false;
    struct run apart = {.kind = runs->first_kind = runs->kind_count++};
    for (size_t place = is_itself ? min_size(start, first->places.items[0]) : start; place < end; place++)
        if (operation_at(trace, place)->thread == operation_at(trace, start)->thread)
            *APPEND(trace->arena, apart.places) = place;
    state_uploads_of(&likeness, &apart);
    if (!is_itself) {
        APPEND(trace->arena, runs->list);
        memmove(runs->list.items + 1, runs->list.items, (runs->list.count - 1) * sizeof apart);
    }
    runs->list.items[0] = apart;
    return true;
}

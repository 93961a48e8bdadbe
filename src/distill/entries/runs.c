/* The pieces are read from the last, since that is where the app has settled. */
#include "distill/entries/runs.h"

#include <stdlib.h>

/* A framework may do set-up within its first run, and a JIT within its second. */
enum { UNSETTLED_RUNS = 2, MOST_KINDS = 16 * MAX_ENTRIES };

struct kind {
    const struct piece_of_work *pattern;
    size_t run_count, unsettled_count;
    bool has_no_earlier_run;
};

struct thread {
    size_t latest_kind; /* of the run that was found last, plus one */
    bool is_in_set_up;
};

struct finder {
    const struct trace *trace;
    struct entry_search search;
    piece_list pieces;
    size_t *previous, *piece_at; /* for each place: the one before it in its thread, and its piece */
    size_t *left;                /* for each piece, its operations that no run has taken */
    struct table earlier;        /* for each key, the pieces that are still to come */
    struct table kind_by_key, thread_by_number;
    LIST(struct kind) kinds;
    LIST(struct thread) threads;
    run_list runs;
};

static size_t count_earlier(const struct finder *finder, uint64_t key)
{
    size_t count = table_get(&finder->earlier, key);
    return count == NONE ? 0 : count;
}

static struct thread *thread_of(struct finder *finder, const struct piece_of_work *piece)
{
    size_t number = operation_at(finder->trace, piece->places.items[0])->thread;
    if (table_get(&finder->thread_by_number, number) == NONE) {
        table_set(&finder->thread_by_number, finder->trace->arena, number, finder->threads.count);
        APPEND(finder->trace->arena, finder->threads);
    }
    return &finder->threads.items[table_get(&finder->thread_by_number, number)];
}

static void add_run(struct finder *finder, struct thread *thread, size_t kind, index_list places)
{
    *APPEND(finder->trace->arena, finder->runs) = (struct run){kind, places};
    finder->kinds.items[kind].run_count++;
    *thread = (struct thread){kind + 1, false};
}

/* Whether a kind that reads back has pieces before this point. */
static bool frames_go_on(const struct finder *finder)
{
    EACH (kind, finder->kinds)
        if (kind->pattern->reads && count_earlier(finder, kind->pattern->key) > 0)
            return true;
    return false;
}

static size_t count_same_objects(const struct trace *trace, const struct event *one,
                                 const struct event *other)
{
    size_t count = 0, cursor = 0;
    EACH_VIEW (view, &one->command)
        count += trace_view(trace, view)->allocation ==
                 trace_view(trace, command_next_view(&other->command, &cursor))->allocation;
    return count;
}

/* Finds the kind's operations, with any others between, so that the last is at that place. Gives how well
 * they fit, or 0. */
static size_t match_backwards(struct finder *finder, struct kind *kind, size_t place, size_t *places)
{
    const index_list *pattern = &kind->pattern->places;
    size_t score = 0;
    for (size_t index = pattern->count; index-- > 0; place = finder->previous[place]) {
        const struct event *wanted = operation_at(finder->trace, pattern->items[index]);
        bool is_last = index + 1 == pattern->count;
        for (;; place = finder->previous[place]) {
            kind->has_no_earlier_run = place == NONE;
            if (place == NONE)
                return 0;
            const struct event *operation = operation_at(finder->trace, place);
            const struct piece_of_work *piece = &finder->pieces.items[finder->piece_at[place]];
            if (!is_last && place == LAST(piece->places) && piece->reads &&
                table_get(&finder->kind_by_key, piece->key) != NONE)
                return 0;
            if (operation->signature == wanted->signature &&
                (!is_last || kind->pattern->reads == reads_back(operation, finder->search.reads)))
                break;
            if (is_last)
                return 0;
        }
        size_t same = count_same_objects(finder->trace, wanted, operation_at(finder->trace, place));
        /* Loading is full of fills and copies. */
        if (!kind->pattern->reads && same < count_same_objects(finder->trace, wanted, wanted))
            return 0;
        score += MAX_ROTATION + same;
        places[index] = place;
    }
    return score;
}

static bool take_unsettled_run(struct finder *finder, struct thread *thread, size_t last)
{
    struct run best = {0};
    size_t best_score = 0;
    ENUMERATE (index, kind, finder->kinds) {
        size_t count = kind->pattern->places.count;
        if (kind->has_no_earlier_run ||
            count_earlier(finder, kind->pattern->key) + kind->unsettled_count >= UNSETTLED_RUNS ||
            (!kind->pattern->reads && thread->is_in_set_up) ||
            operation_at(finder->trace, last)->signature !=
                operation_at(finder->trace, LAST(kind->pattern->places))->signature)
            continue;
        size_t *places = NEW(finder->trace->arena, size_t, count),
               score = match_backwards(finder, kind, last, places);
        if (score > best_score)
            best = (struct run){index, {places, count, count}};
        best_score = max_size(best_score, score);
    }
    if (!best_score)
        return false;
    for (size_t place = last; place != finder->previous[best.places.items[0]];
         place = finder->previous[place])
        finder->left[finder->piece_at[place]]--;
    finder->kinds.items[best.kind].unsettled_count++;
    add_run(finder, thread, best.kind, best.places);
    return true;
}

static bool takes_input_like_others(const struct finder *finder, const struct piece_of_work *piece)
{
    EACH (upload, operation_at(finder->trace, piece->places.items[0])->before)
        EACH (kind, finder->kinds)
            EACH (input, operation_at(finder->trace, kind->pattern->places.items[0])->before)
                if (may_be_input(*upload, *input))
                    return true;
    return false;
}

static bool begins_a_kind(const struct finder *finder, const struct thread *thread,
                          const struct piece_of_work *piece)
{
    size_t earlier = count_earlier(finder, piece->key);
    if (finder->kinds.count == MOST_KINDS || (!thread->latest_kind && earlier == 0))
        return false;
    bool has_frames = false;
    EACH (kind, finder->kinds)
        has_frames |= kind->pattern->reads;
    if (!has_frames || (finder->search.first == FIRST_BEFORE && earlier && piece->reads &&
                        takes_input_like_others(finder, piece)))
        return true;
    /* What comes just before a net's first run loads it. */
    const struct kind *next = thread->latest_kind ? &finder->kinds.items[thread->latest_kind - 1] : NULL;
    return frames_go_on(finder) && !(next && next->run_count > 1 && next->pattern->reads &&
                                     count_earlier(finder, next->pattern->key) == 0);
}

static void read_piece(struct finder *finder, size_t index)
{
    const struct piece_of_work *piece = &finder->pieces.items[index];
    struct thread *thread = thread_of(finder, piece);
    size_t *left = &finder->left[index], kind = table_get(&finder->kind_by_key, piece->key);
    if (*left == piece->places.count && kind != NONE) {
        if (piece->reads || !thread->is_in_set_up || frames_go_on(finder))
            add_run(finder, thread, kind, piece->places);
        return;
    }
    while (*left > 0 && take_unsettled_run(finder, thread, piece->places.items[*left - 1]))
        continue;
    if (*left == piece->places.count && begins_a_kind(finder, thread, piece)) {
        table_set(&finder->kind_by_key, finder->trace->arena, piece->key, finder->kinds.count);
        *APPEND(finder->trace->arena, finder->kinds) = (struct kind){.pattern = piece};
        add_run(finder, thread, finder->kinds.count - 1, piece->places);
    } else if (*left > 0) {
        thread->is_in_set_up = true;
    }
}

static void index_pieces(struct finder *finder)
{
    struct arena *arena = finder->trace->arena;
    struct table last_of_thread = {0};
    ENUMERATE (place, operation, finder->trace->operations) {
        finder->previous[place] = table_get(&last_of_thread, (*operation)->thread);
        table_set(&last_of_thread, arena, (*operation)->thread, place);
    }
    finder->left = NEW(arena, size_t, finder->pieces.count);
    ENUMERATE (index, piece, finder->pieces) {
        finder->left[index] = piece->places.count;
        table_set(&finder->earlier, arena, piece->key, count_earlier(finder, piece->key) + 1);
        EACH (place, piece->places)
            finder->piece_at[*place] = index;
    }
}

static int compare_starts(const void *one, const void *other)
{
    size_t a = ((const struct run *)one)->places.items[0], b = ((const struct run *)other)->places.items[0];
    return a < b ? -1 : a > b;
}

struct runs find_runs_of_pieces(const struct trace *trace, struct entry_search search)
{
    struct finder finder = {trace, search, cut_into_pieces_of_work(trace, search),
                            NEW(trace->arena, size_t, trace->operations.count),
                            .piece_at = NEW(trace->arena, size_t, trace->operations.count)};
    index_pieces(&finder);
    for (size_t index = finder.pieces.count; index-- > 0;) {
        uint64_t key = finder.pieces.items[index].key;
        table_set(&finder.earlier, trace->arena, key, count_earlier(&finder, key) - 1);
        read_piece(&finder, index);
    }
    /* Of what ran once, nothing tells the inputs from the constants. */
    struct runs runs = {trace, search.reads, .kind_count = finder.kinds.count, .first_kind = NONE};
    EACH (run, finder.runs)
        if (finder.kinds.items[run->kind].run_count > 1)
            *APPEND(trace->arena, runs.list) = *run;
    if (runs.list.count)
        qsort(runs.list.items, runs.list.count, sizeof *runs.list.items, compare_starts);
    return runs;
}

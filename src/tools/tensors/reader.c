#include "base/messages.h"
#include "replay/core/memory.h"
#include "tools/tensors/tensors.h"
#include "trial/stepping.h"

#include <stdlib.h>
#include <string.h>

struct tensor_reader {
    struct arena arena;
    const struct analysis *analysis;
    thneed_session *session;
    struct span *moved; /* for each tensor */
    struct fetcher fetcher;

    tensor_visitor *visit;
    void *data;
};

static thneed_status show(const struct tensor_reader *reader, size_t tensor, span_set written, uint8_t *bytes)
{
    size_t size = 0;
    EACH (span, written) {
        if (span->start - reader->moved[tensor].start != size)
            memmove(bytes + size, bytes + span->start - reader->moved[tensor].start, span_size(*span));
        size += span_size(*span);
    }
    return reader->visit(reader->data, &(struct tensor_value){
                                           &reader->analysis->tensors.items[tensor], written, {bytes, size}});
}

static thneed_status show_fetched(void *data, const struct fetched *fetched)
{
    const struct tensor_reader *reader = data;
    return show(reader, fetched->tag, reader->analysis->tensors.items[fetched->tag].certain, fetched->bytes);
}

thneed_status tensor_reader_create(const struct analysis *analysis, thneed_session *session,
                                   struct tensor_reader **created)
{
    struct tensor_reader *reader = *created = calloc(1, sizeof *reader);
    if (!reader)
        return FAIL_MEMORY();
    *reader = (struct tensor_reader){{.exhausted = exit_out_of_memory},
                                     analysis,
                                     .session = session,
                                     .fetcher = {session, show_fetched, .data = reader}};
    reader->moved = NEW(&reader->arena, struct span, analysis->tensors.count);
    ENUMERATE (index, tensor, analysis->tensors) {
        struct span hull = spans_hull(spans_union(&reader->arena, tensor->certain, tensor->uncertain));
        reader->moved[index] = movable_span(analysis->model, tensor->allocation, hull);
    }
    return THNEED_OK;
}

void tensor_reader_destroy(struct tensor_reader *reader)
{
    if (!reader)
        return;
    free(reader->fetcher.buffer);
    arena_free(&reader->arena);
    free(reader);
}

/* Where the data decide what a launch writes, each frame has to show it. A byte that stays as it was may have
 * been written all the same, so the launch first runs with other bytes wherever it does not read them. */

/* For each of the launch's tensors, what is moved for it. */
typedef uint8_t **snapshot;

static thneed_status take_snapshot(const struct tensor_reader *reader, struct arena *arena,
                                   struct span tensors, snapshot *taken)
{
    *taken = NEW(arena, uint8_t *, span_size(tensors));
    for (size_t i = tensors.start; i < tensors.end; i++) {
        uint8_t *bytes = (*taken)[i - tensors.start] = NEW(arena, uint8_t, span_size(reader->moved[i]));
        TRY(session_read(reader->session, reader->analysis->tensors.items[i].allocation, reader->moved[i],
                         bytes));
    }
    return THNEED_OK;
}

/* Tensors may lie between each other's bytes, so each copy gets the flips of all. */
static void flip_unread(const struct tensor_reader *reader, struct span tensors, size_t index, uint8_t *bytes)
{
    const struct tensor *all = reader->analysis->tensors.items;
    struct span moved = reader->moved[index];
    for (size_t other = tensors.start; other < tensors.end; other++)
        EACH (span, all[other].unread)
            for (size_t at = max_size(span->start, moved.start);
                 all[other].allocation == all[index].allocation && at < min_size(span->end, moved.end); at++)
                bytes[at - moved.start] = flipped_byte(bytes[at - moved.start], at);
}

static thneed_status restore(const struct tensor_reader *reader, struct span tensors, snapshot bytes)
{
    for (size_t i = tensors.start; i < tensors.end; i++)
        TRY(session_write(reader->session, reader->analysis->tensors.items[i].allocation, reader->moved[i],
                          bytes[i - tensors.start]));
    return THNEED_OK;
}

struct runs {
    snapshot before, after;
    snapshot flipped, trial; /* before and after the run with other bytes; NULL if there was none */
};

static thneed_status run_flipped(const struct tensor_reader *reader, struct arena *arena, size_t command,
                                 struct runs *runs)
{
    struct span tensors = reader->analysis->tensors_of[command];
    TRY(take_snapshot(reader, arena, tensors, &runs->flipped));
    for (size_t i = tensors.start; i < tensors.end; i++)
        flip_unread(reader, tensors, i, runs->flipped[i - tensors.start]);
    TRY(restore(reader, tensors, runs->flipped));
    TRY(session_enqueue_command(reader->session, command));
    TRY(take_snapshot(reader, arena, tensors, &runs->trial));
    return restore(reader, tensors, runs->before);
}

static span_set find_written(const struct tensor_reader *reader, struct arena *arena, size_t index,
                             size_t place, const struct runs *runs)
{
    const struct tensor *tensor = &reader->analysis->tensors.items[index];
    size_t width = thneed_type_size(tensor->type);
    span_set written = {0};
    EACH (span, tensor->uncertain)
        for (size_t start = span->start; start + width <= span->end; start += width) {
            size_t at = start - reader->moved[index].start;
            if (memcmp(runs->before[place] + at, runs->after[place] + at, width) != 0 ||
                (runs->trial && memcmp(runs->flipped[place] + at, runs->trial[place] + at, width) != 0))
                spans_extend(arena, &written, (struct span){start, start + width});
        }
    return spans_union(arena, written, tensor->certain);
}

static thneed_status run_uncertain(struct tensor_reader *reader, struct arena *arena, size_t command)
{
    struct span tensors = reader->analysis->tensors_of[command];
    bool has_unread = false;
    for (size_t i = tensors.start; i < tensors.end; i++)
        has_unread |= reader->analysis->tensors.items[i].unread.count > 0;
    struct runs runs = {0};
    TRY(fetcher_flush(&reader->fetcher));
    TRY(take_snapshot(reader, arena, tensors, &runs.before));
    if (has_unread && !reader->analysis->effects[command].is_pinned)
        TRY(run_flipped(reader, arena, command, &runs));
    TRY(session_enqueue_command(reader->session, command));
    TRY(take_snapshot(reader, arena, tensors, &runs.after));
    for (size_t i = tensors.start, place = 0; i < tensors.end; i++, place++)
        TRY(show(reader, i, find_written(reader, arena, i, place, &runs), runs.after[place]));
    return THNEED_OK;
}

static thneed_status run_command(thneed_session *session, size_t command, void *data)
{
    struct tensor_reader *reader = data;
    struct span tensors = reader->analysis->tensors_of[command];
    for (size_t i = tensors.start; i < tensors.end; i++)
        if (reader->analysis->tensors.items[i].uncertain.count) {
            struct arena scratch = {.exhausted = exit_out_of_memory};
            thneed_status status = run_uncertain(reader, &scratch, command);
            arena_free(&scratch);
            return status;
        }
    TRY(session_enqueue_command(session, command));
    for (size_t i = tensors.start; i < tensors.end; i++)
        TRY(fetch(&reader->fetcher, i, reader->analysis->tensors.items[i].allocation, reader->moved[i]));
    return THNEED_OK;
}

thneed_status tensor_reader_run(struct tensor_reader *reader, tensor_visitor *visit, void *data)
{
    reader->visit = visit;
    reader->data = data;
    reader->fetcher.count = reader->fetcher.used = 0;
    TRY(walk_frame(reader->session, run_command, reader));
    return fetcher_flush(&reader->fetcher);
}

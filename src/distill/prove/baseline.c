#include "distill/prove/poisoning.h"

#include <string.h>

enum { QUICK_FRAMES = 8, SLOW_FRAMES = 2 };
static const double SLOW_FRAME_SECONDS = 0.1;

thneed_status fetch_pieces(const struct baseline *baseline, size_t frame, struct fetcher *fetcher)
{
    size_t present = fetcher->session->frame;
    thneed_status status = THNEED_OK;
    fetcher->session->frame = frame;
    for (size_t i = 0; i < baseline->pieces.count && status == THNEED_OK; i++)
        status = fetch(fetcher, i, baseline->pieces.items[i].allocation, baseline->pieces.items[i].span);
    status = fetcher_end(fetcher, status);
    fetcher->session->frame = present;
    return status;
}

struct recorder {
    struct arena *arena;
    thneed_session *session;
    struct baseline *baseline;
};

static uint8_t *changed_flags(const struct recorder *recorder, size_t allocation)
{
    uint8_t **flags = &recorder->baseline->changed[allocation];
    if (!*flags)
        *flags = NEW(recorder->arena, uint8_t, allocation_size(recorder->baseline->layout, allocation));
    return *flags;
}

struct reading {
    const struct recorder *recorder;
    const uint8_t **known, **copy; /* the latter may be NULL */
    bool marks_fixed, marks_rotating;
};

static thneed_status take_piece(void *data, const struct fetched *piece)
{
    const struct reading *reading = data;
    const struct recorder *recorder = reading->recorder;
    const uint8_t *known = reading->known[piece->tag];
    size_t size = span_size(piece->span);
    bool same = memcmp(piece->bytes, known, size) == 0;
    if (reading->copy)
        reading->copy[piece->tag] = same ? known : arena_copy(recorder->arena, piece->bytes, size);
    bool rotates = recorder->baseline->layout->rotates[piece->allocation];
    if (same || !(rotates ? reading->marks_rotating : reading->marks_fixed))
        return THNEED_OK;
    uint8_t *changed = changed_flags(recorder, piece->allocation) + piece->span.start;
    for (size_t i = 0; i < size; i++)
        changed[i] |= piece->bytes[i] != known[i];
    return THNEED_OK;
}

/* Shares the bytes of what did not change, so that weights exist once. */
static thneed_status read_memory(const struct recorder *recorder, size_t frame, const uint8_t **known,
                                 bool marks, const uint8_t ***copy)
{
    *copy = NEW(recorder->arena, const uint8_t *, recorder->baseline->pieces.count);
    struct reading reading = {recorder, known, *copy, marks, marks};
    return fetch_pieces(recorder->baseline, frame,
                        &(struct fetcher){recorder->session, take_piece, .data = &reading});
}

/* As in frame 0, so that each object is compared with its own beginning. */
static thneed_status mark_late_changes(const struct recorder *recorder, const uint8_t **initial)
{
    struct reading reading = {recorder, initial, .marks_fixed = true};
    return fetch_pieces(recorder->baseline, 0,
                        &(struct fetcher){recorder->session, take_piece, .data = &reading});
}

static void mark_uploads(const struct recorder *recorder, const thneed_model *model)
{
    EACH (command, model->commands) {
        if (command->operation != OP_WRITE)
            continue;
        const struct view *view = &model->views.items[command->target.view];
        uint8_t *changed = changed_flags(recorder, view->allocation);
        struct span span = region_span(model, &command->target);
        if (!view->image.type && box_is_linear(&command->target.box))
            memset(changed + span.start, 1, span_size(span));
    }
}

/* Gives each piece's bytes before the first frame. */
static const uint8_t **cut_into_pieces(struct arena *arena, const thneed_model *model,
                                       struct baseline *baseline)
{
    LIST(const uint8_t *) initial = {0};
    ENUMERATE (index, allocation, model->allocations) {
        baseline->first_pieces[index] = baseline->pieces.count;
        for (struct span rest = {0, allocation->size}; rest.start < rest.end;
             rest.start = LAST(baseline->pieces).span.end) {
            *APPEND(arena, baseline->pieces) = (struct piece){index, first_fetch(allocation, rest)};
            *APPEND(arena, initial) = allocation->ranges.items[0].data.data + rest.start;
        }
    }
    return initial.items;
}

thneed_status record_baseline(struct arena *arena, const struct assembly *assembly, thneed_session *session,
                              double frame_seconds, struct baseline *baseline)
{
    const thneed_model *model = &assembly->model;
    const struct candidates *candidates = assembly->plan.candidates;
    *baseline = (struct baseline){assembly, candidates->layout,
                                  .first_pieces = NEW(arena, size_t, model->allocations.count),
                                  .changed = NEW(arena, uint8_t *, model->allocations.count)};
    struct recorder recorder = {arena, session, baseline};
    const uint8_t **known = cut_into_pieces(arena, model, baseline);
    mark_uploads(&recorder, model);
    /* Memory is studied with all entry points in each frame, since each uses only a part of it. */
    session->selection = ALL_ENTRIES;
    memset(session->pauses, 0, sizeof session->pauses);
    TRY(mark_late_changes(&recorder, known));
    TRY(thneed_session_reset(session));
    size_t wanted = frame_seconds > SLOW_FRAME_SECONDS ? SLOW_FRAMES : QUICK_FRAMES;
    for (size_t number = 0;
         number < min_size(wanted, max_size(count_unbroken_frames(baseline->layout->frames), 1)); number++) {
        struct baseline_frame *frame = APPEND(arena, baseline->frames);
        frame->outputs = new_output_buffers(arena, candidates);
        frame->before = known;
        if (number > 0 && model->rotations.count)
            TRY(read_memory(&recorder, number, known, false, &frame->before));
        feed_frame(assembly, session, number, frame->outputs);
        TRY(session_run_all_stages(session));
        TRY(read_memory(&recorder, number, frame->before, true, &frame->after));
        known = frame->after;
    }
    return THNEED_OK;
}

/* Whether an allocation had these bytes, from an offset, after a frame. */
static bool ends_with(const struct baseline *baseline, size_t frame, size_t allocation, size_t offset,
                      struct bytes bytes)
{
    size_t first = baseline->first_pieces[allocation],
           piece_size = span_size(baseline->pieces.items[first].span);
    const uint8_t **pieces = &baseline->frames.items[frame].after[first];
    for (size_t done = 0, size; done < bytes.size; done += size) {
        size_t within = (offset + done) % piece_size;
        size = min_size(bytes.size - done, piece_size - within);
        if (memcmp(pieces[(offset + done) / piece_size] + within, bytes.data + done, size) != 0)
            return false;
    }
    return true;
}

bool input_is_preserved(const struct baseline *baseline, const struct candidate *input)
{
    size_t allocation = input->view.allocation;
    for (size_t frame = 0; frame < baseline->frames.count; frame++)
        if ((!input->is_linear && input->size != allocation_size(baseline->layout, allocation)) ||
            !ends_with(baseline, frame, allocation, input->span.start,
                       (struct bytes){input->values[frame].data, input->size}))
            return false;
    return true;
}

#include "distill/probe.h"

#include "replay/core/memory.h"
#include "replay/core/run.h"
#include "trial/fetcher.h"

#include <string.h>

enum { QUICK_BASELINES = 8, SLOW_BASELINES = 2 };
/* Each trial costs a frame, and each piece of state some trials, so their number must not grow with a large
 * frame. The work counts commands and pieces. */
enum { MIN_TRIALS = 64, TRIAL_WORK = 4000000 };
static const double SLOW_FRAME_SECONDS = 0.1;

/* As floats of any width, moderate numbers of opposite signs. They differ in every byte. */
static const uint8_t poisons[2][4] = {{0x3b, 0x45, 0x59, 0x42}, {0xc6, 0xb9, 0xa7, 0xc1}};

static size_t size_of(const struct probe *probe, size_t allocation)
{
    return probe->draft->model.allocations.items[allocation].size;
}

static uint8_t *flags(const struct probe *probe, uint8_t **lists, size_t allocation)
{
    if (!lists[allocation])
        lists[allocation] = NEW(probe->draft->arena, uint8_t, size_of(probe, allocation));
    return lists[allocation];
}

/* Each piece from the object that it had in a frame, with its index as the tag. */
static thneed_status fetch_pieces(const struct probe *probe, size_t frame, struct fetcher *fetcher)
{
    size_t present = probe->session->frame;
    thneed_status status = THNEED_OK;
    probe->session->frame = frame;
    for (size_t i = 0; i < probe->pieces.count && status == THNEED_OK; i++)
        status = fetch(fetcher, i, probe->pieces.items[i].allocation, probe->pieces.items[i].span);
    status = fetcher_end(fetcher, status);
    probe->session->frame = present;
    return status;
}

static bool rotates(const struct probe *probe, size_t allocation)
{
    return probe->session->placements[allocation].rotation != NULL;
}

struct reading {
    struct probe *probe;
    const uint8_t **known, **copy; /* the latter may be NULL */
    bool marks_fixed, marks_rotating;
};

static thneed_status take_piece(void *data, const struct fetched *piece)
{
    const struct reading *reading = data;
    struct probe *probe = reading->probe;
    const uint8_t *known = reading->known[piece->tag];
    size_t size = span_size(piece->span);
    bool same = memcmp(piece->bytes, known, size) == 0;
    if (reading->copy)
        reading->copy[piece->tag] = same ? known : arena_copy(probe->draft->arena, piece->bytes, size);
    if (same || !(rotates(probe, piece->allocation) ? reading->marks_rotating : reading->marks_fixed))
        return THNEED_OK;
    uint8_t *changed = flags(probe, probe->changed, piece->allocation) + piece->span.start;
    for (size_t i = 0; i < size; i++)
        changed[i] |= piece->bytes[i] != known[i];
    return THNEED_OK;
}

/* Shares the bytes of what did not change, so that weights exist once. */
static thneed_status read_memory(struct probe *probe, size_t frame, const uint8_t **known, bool marks,
                                 const uint8_t ***copy)
{
    *copy = NEW(probe->draft->arena, const uint8_t *, probe->pieces.count);
    struct reading reading = {probe, known, *copy, marks, marks};
    return fetch_pieces(probe, frame, &(struct fetcher){probe->session, take_piece, .data = &reading});
}

/* As in frame 0, so that each object is compared with its own beginning. */
static thneed_status mark_late_changes(struct probe *probe, const uint8_t **initial)
{
    struct reading reading = {probe, initial, .marks_fixed = true};
    return fetch_pieces(probe, 0, &(struct fetcher){probe->session, take_piece, .data = &reading});
}

static void mark_uploads(struct probe *probe)
{
    const thneed_model *model = &probe->draft->model;
    EACH (command, model->commands) {
        if (command->operation != OP_WRITE)
            continue;
        const struct view *view = &model->views.items[command->target.view];
        uint8_t *changed = flags(probe, probe->changed, view->allocation);
        struct span span = region_span(model, &command->target);
        if (!view->image.type && box_is_linear(&command->target.box))
            memset(changed + span.start, 1, span.end - span.start);
    }
}

static void cut_into_pieces(struct probe *probe)
{
    struct draft *draft = probe->draft;
    EACH (allocation, draft->model.allocations) {
        size_t index = INDEX_IN(draft->model.allocations, allocation);
        probe->first_pieces[index] = probe->pieces.count;
        for (struct span rest = {0, allocation->size}; rest.start < rest.end;
             rest.start = LAST(probe->pieces).span.end) {
            *APPEND(draft->arena, probe->pieces) = (struct piece){index, first_fetch(allocation, rest)};
            probe->room_size = max_size(probe->room_size, span_size(LAST(probe->pieces).span));
        }
    }
}

thneed_status probe_start(struct draft *draft, thneed_session *session, struct probe *probe)
{
    size_t count = draft->model.allocations.count;
    *probe = (struct probe){draft,
                            session,
                            .first_pieces = NEW(draft->arena, size_t, count),
                            .changed = NEW(draft->arena, uint8_t *, count),
                            .spared = NEW(draft->arena, uint8_t *, count),
                            .room_size = FETCH_SIZE,
                            .outputs = new_output_buffers(draft)};
    cut_into_pieces(probe);
    EACH (input, draft->inputs)
        probe->room_size = max_size(probe->room_size, input->size);
    probe->room = NEW(draft->arena, uint8_t, probe->room_size);
    probe->trials_left =
        max_size(MIN_TRIALS, TRIAL_WORK / (draft->model.commands.count + probe->pieces.count));
    const uint8_t **known = NEW(draft->arena, const uint8_t *, probe->pieces.count);
    EACH (piece, probe->pieces)
        known[INDEX_IN(probe->pieces, piece)] =
            draft->model.allocations.items[piece->allocation].ranges.items[0].data.data + piece->span.start;
    mark_uploads(probe);
    TRY(mark_late_changes(probe, known));
    TRY(thneed_session_reset(session));
    size_t wanted = draft->frame_seconds > SLOW_FRAME_SECONDS ? SLOW_BASELINES : QUICK_BASELINES;
    for (size_t frame = 0; frame < min_size(wanted, draft->frame_count); frame++) {
        struct baseline *baseline = APPEND(draft->arena, probe->baselines);
        baseline->outputs = new_output_buffers(draft);
        baseline->before = known;
        if (frame > 0 && draft->model.rotations.count)
            TRY(read_memory(probe, frame, known, false, &baseline->before));
        feed_frame(draft, session, frame, baseline->outputs);
        TRY(session_run_all_stages(session));
        TRY(read_memory(probe, frame, baseline->before, true, &baseline->after));
        known = baseline->after;
    }
    return THNEED_OK;
}

struct trial {
    struct probe *probe;
    size_t frame;
    const uint8_t *poison;
    struct suspect *suspects;
    size_t suspect_count;
    const struct channel *input; /* to poison instead */
    bool same;
};

static bool is_poisoned(const struct probe *probe, const struct suspect *suspect, size_t byte)
{
    return !suspect->only_changed || probe->changed[suspect->allocation][byte];
}

static bool may_differ(const struct probe *probe, size_t allocation)
{
    return probe->changed[allocation] || rotates(probe, allocation);
}

/* The number of the trial's suspects that lie in earlier allocations. */
static size_t count_suspects_before(const struct trial *trial, size_t allocation)
{
    size_t low = 0, high = trial->suspect_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (trial->suspects[middle].allocation < allocation)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static suspect_list suspects_in(const struct trial *trial, size_t allocation)
{
    size_t first = count_suspects_before(trial, allocation),
           count = count_suspects_before(trial, allocation + 1) - first;
    return (suspect_list){count ? &trial->suspects[first] : NULL, count, 0};
}

static void add_poison(const struct trial *trial, const struct piece *piece, uint8_t *bytes)
{
    suspect_list suspects = suspects_in(trial, piece->allocation);
    EACH (suspect, suspects) {
        struct span shared = span_intersection(suspect->span, piece->span);
        for (size_t byte = shared.start; byte < shared.end; byte++)
            if (is_poisoned(trial->probe, suspect, byte))
                bytes[byte - piece->span.start] = trial->poison[byte % 4];
    }
}

static thneed_status prepare_memory(const struct trial *trial)
{
    const struct probe *probe = trial->probe;
    thneed_session *session = probe->session;
    session->frame = trial->frame;
    size_t used = 0;
    thneed_status status = THNEED_OK;
    EACH (piece, probe->pieces) {
        size_t size = span_size(piece->span);
        if (!may_differ(probe, piece->allocation))
            continue;
        if (size > probe->room_size - used) {
            TRY(session_wait(session));
            used = 0;
        }
        uint8_t *bytes =
            memcpy(probe->room + used,
                   probe->baselines.items[trial->frame].before[INDEX_IN(probe->pieces, piece)], size);
        used += size;
        add_poison(trial, piece, bytes);
        status = session_enqueue_write(session, piece->allocation, piece->span, bytes);
        if (status != THNEED_OK)
            break;
    }
    TRY(session_abandon_if_failed(session, status));
    return session_wait(session);
}

/* Takes poison that stayed where nothing ever changes out of the piece. */
static void forgive_spared(const struct trial *trial, const struct suspect *suspect,
                           const struct fetched *piece)
{
    struct probe *probe = trial->probe;
    const uint8_t *expected = probe->baselines.items[trial->frame].after[piece->tag],
                  *changed = probe->changed[piece->allocation];
    struct span shared = span_intersection(suspect->span, piece->span);
    for (size_t byte = shared.start; !suspect->only_changed && byte < shared.end; byte++) {
        size_t i = byte - piece->span.start;
        if (piece->bytes[i] != expected[i] && piece->bytes[i] == trial->poison[byte % 4] &&
            !(changed && changed[byte])) {
            flags(probe, probe->spared, piece->allocation)[byte] = 1;
            piece->bytes[i] = expected[i];
        }
    }
}

static thneed_status compare_piece(void *data, const struct fetched *piece)
{
    struct trial *trial = data;
    const struct baseline *baseline = &trial->probe->baselines.items[trial->frame];
    size_t size = span_size(piece->span);
    if (memcmp(piece->bytes, baseline->after[piece->tag], size) == 0)
        return THNEED_OK;
    suspect_list suspects = suspects_in(trial, piece->allocation);
    EACH (suspect, suspects)
        if (trial->same)
            forgive_spared(trial, suspect, piece);
    trial->same &= memcmp(piece->bytes, baseline->after[piece->tag], size) == 0;
    if (may_differ(trial->probe, piece->allocation))
        return THNEED_OK; /* prepare_memory puts it right */
    return session_write(trial->probe->session, piece->allocation, piece->span, baseline->before[piece->tag]);
}

static thneed_status run_trial(struct trial *trial)
{
    struct probe *probe = trial->probe;
    const struct draft *draft = probe->draft;
    TRY(prepare_memory(trial));
    feed_frame(draft, probe->session, trial->frame, probe->outputs);
    if (trial->input) {
        for (size_t byte = 0; byte < trial->input->size; byte++)
            probe->room[byte] = trial->poison[byte % 4];
        probe->session->inputs[trial->input->port] = probe->room;
    }
    TRY(session_run_all_stages(probe->session));
    EACH (output, draft->outputs) {
        size_t index = INDEX_IN(draft->outputs, output);
        trial->same &= output->is_witness ||
                       memcmp(probe->outputs[index], probe->baselines.items[trial->frame].outputs[index],
                              output->size) == 0;
    }
    return fetch_pieces(probe, trial->frame, &(struct fetcher){probe->session, compare_piece, .data = trial});
}

static thneed_status run_trials(struct trial trial, bool *same)
{
    struct probe *probe = trial.probe;
    trial.same = probe->trials_left > 0;
    for (size_t run = 0; trial.same && run < max_size(probe->baselines.count, COUNT_OF(poisons)); run++) {
        trial.frame = run % probe->baselines.count;
        trial.poison = poisons[run % COUNT_OF(poisons)];
        probe->trials_left -= probe->trials_left > 0;
        TRY(run_trial(&trial));
    }
    *same = trial.same;
    return THNEED_OK;
}

/* All at once, since most are scratch, and else by halves. */
thneed_status probe_suspects(struct probe *probe, struct suspect *suspects, size_t count)
{
    bool same = true;
    if (count > 0)
        TRY(run_trials((struct trial){probe, .suspects = suspects, .suspect_count = count}, &same));
    for (size_t i = 0; i < count; i++) {
        suspects[i].is_cleared = same;
        if (!same && !suspects[i].only_changed)
            probe->spared[suspects[i].allocation] = NULL;
    }
    if (same || count == 1 || probe->trials_left == 0)
        return THNEED_OK;
    TRY(probe_suspects(probe, suspects, count / 2));
    return probe_suspects(probe, suspects + count / 2, count - count / 2);
}

/* Whether an allocation had these bytes, from an offset, after a baseline. */
static bool ends_with(const struct probe *probe, const struct baseline *baseline, size_t allocation,
                      size_t offset, struct bytes bytes)
{
    size_t first = probe->first_pieces[allocation], piece_size = span_size(probe->pieces.items[first].span);
    for (size_t done = 0, size; done < bytes.size; done += size) {
        size_t within = (offset + done) % piece_size;
        size = min_size(bytes.size - done, piece_size - within);
        if (memcmp(baseline->after[first + (offset + done) / piece_size] + within, bytes.data + done, size) !=
            0)
            return false;
    }
    return true;
}

thneed_status probe_input(struct probe *probe, struct channel *input, bool *is_dead)
{
    const struct draft *draft = probe->draft;
    *is_dead = false;
    if (input->argument != NONE)
        return THNEED_OK;
    size_t allocation = channel_view(draft, input)->allocation;
    bool is_still_there = is_linear_channel(draft, input) || input->size == size_of(probe, allocation);
    size_t offset = region_span(&draft->model, channel_region(draft, input)).start;
    EACH (baseline, probe->baselines) {
        struct bytes value = {input->values[INDEX_IN(probe->baselines, baseline)].data, input->size};
        is_still_there = is_still_there && ends_with(probe, baseline, allocation, offset, value);
    }
    input->is_overwritten = !is_still_there;
    input->is_preserved = is_still_there;
    if (is_still_there || draft->model.allocations.items[allocation].access == ACCESS_READ)
        return THNEED_OK;
    return run_trials((struct trial){probe, .input = input}, is_dead);
}

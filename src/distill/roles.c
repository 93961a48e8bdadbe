/* Weights, state or scratch? The executor keeps all memory from frame to frame whatever its role, so a wrong
 * label costs nothing. Only leaving bytes out of the file can do harm, and that needs the poison's word. */
#include "distill/probe.h"

#include <string.h>

enum { MIN_GAP = 256, MAX_RUNS = 64 };

typedef LIST(struct span) span_list;

struct judge {
    struct probe probe;
    struct draft *draft;
    const uint8_t **initial;
    index_list *view_offsets; /* for each allocation */
    bool *is_cleared;         /* as a whole */
};

/* Runs of bytes whose flag has this value, joined across short gaps unless a view begins there. */
static span_list find_runs(const struct judge *judge, size_t allocation, const uint8_t *flags, uint8_t value)
{
    const struct allocation *whole = &judge->draft->model.allocations.items[allocation];
    struct table view_starts = {0};
    EACH (offset, judge->view_offsets[allocation])
        table_set(&view_starts, judge->draft->arena, *offset / 64, 0);
    span_list runs = {0};
    bool view_began = false;
    for (size_t byte = 0; byte < whole->size; byte++) {
        view_began |= byte % 64 == 0 && table_get(&view_starts, byte / 64) != NONE;
        if (flags[byte] != value)
            continue;
        size_t word = byte - byte % 4;
        if (runs.count == 0 || (runs.count < MAX_RUNS && (view_began || word >= LAST(runs).end + MIN_GAP)))
            APPEND(judge->draft->arena, runs)->start = word;
        LAST(runs).end = min_size(word + 4, whole->size);
        view_began = false;
    }
    if (runs.count &&
        (whole->image.type ||
         (runs.count == 1 && runs.items[0].start + whole->size - runs.items[0].end < MIN_GAP))) {
        runs.items[0] = (struct span){0, whole->size};
        runs.count = 1;
    }
    return runs;
}

/* Also fills the gap before the span, with what never changes. */
static void add_range(struct judge *judge, size_t index, struct span span, enum role role)
{
    struct allocation *allocation = &judge->draft->model.allocations.items[index];
    size_t end =
        allocation->ranges.count ? LAST(allocation->ranges).offset + LAST(allocation->ranges).size : 0;
    if (end < span.start)
        add_range(judge, index, (struct span){end, span.start}, ROLE_WEIGHTS);
    struct bytes data = {judge->initial[index] + span.start, span.end - span.start};
    if (data.size)
        *APPEND(judge->draft->arena, allocation->ranges) =
            (struct range){span.start, data.size, role, bytes_all_equal(data, 0) ? (struct bytes){0} : data};
}

static struct span whole_of(const struct judge *judge, size_t allocation)
{
    return (struct span){0, judge->draft->model.allocations.items[allocation].size};
}

/* Zeros stand for what is overwritten before any use. */
static void forget(struct judge *judge, size_t allocation, struct span span, const uint8_t *flags,
                   uint8_t value)
{
    bool *is_borrowed = &judge->draft->facts.items[allocation].is_borrowed;
    if (*is_borrowed)
        judge->initial[allocation] =
            arena_copy(judge->draft->arena, judge->initial[allocation], whole_of(judge, allocation).end);
    *is_borrowed = false;
    uint8_t *bytes = (uint8_t *)judge->initial[allocation];
    for (size_t byte = span.start; byte < span.end; byte++)
        if (bytes[byte] && (!flags || flags[byte] == value))
            bytes[byte] = 0;
}

static void label_cleared(struct judge *judge, size_t allocation)
{
    const uint8_t *spared = judge->probe.spared[allocation];
    forget(judge, allocation, whole_of(judge, allocation), spared, 0);
    if (!spared) {
        add_range(judge, allocation, whole_of(judge, allocation), ROLE_SCRATCH);
        return;
    }
    span_list runs = find_runs(judge, allocation, spared, 0);
    EACH (run, runs)
        add_range(judge, allocation, *run, ROLE_SCRATCH);
}

static bool is_named(const struct judge *judge, size_t allocation)
{
    return judge->view_offsets[allocation].count > 0;
}

static bool holds_weights(const struct judge *judge, size_t allocation)
{
    struct bytes initial = {judge->initial[allocation], whole_of(judge, allocation).end};
    return !judge->probe.changed[allocation] && !bytes_all_equal(initial, 0);
}

/* Where most weights are used only every few frames, by turns, those frames are the layers of one longer
 * frame. */
static void check_for_alike_layers(struct judge *judge, const suspect_list *parts)
{
    struct draft *draft = judge->draft;
    size_t turns = 0, resting = 0, in_use = 0;
    EACH (rotation, draft->model.rotations) {
        bool all_weights = true;
        EACH (member, *rotation)
            all_weights &= holds_weights(judge, *member);
        EACH (member, *rotation)
            if (all_weights && !is_named(judge, *member)) {
                resting += whole_of(judge, *member).end;
                turns = max_size(turns, rotation->count);
            }
    }
    for (size_t i = 0; turns && i < draft->model.allocations.count; i++)
        in_use += is_named(judge, i) && holds_weights(judge, i) ? whole_of(judge, i).end : 0;
    bool has_state = false; /* which layers would not share */
    EACH (part, *parts)
        has_state |= !part->is_cleared;
    if (!has_state && 4 * resting >= 3 * in_use && turns <= draft->frame_count)
        draft->frames_to_join = turns;
    else if (turns)
        draft_note(draft,
                   "warning: some weights take turns from frame to frame, and replay follows the same turns");
}

/* Bytes that one member leaves alone reach the next, so a member is scratch only if they cannot matter there.
 */
static void label_rotation(struct judge *judge, const index_list *rotation)
{
    bool all_cleared = true, is_overwritten = false, is_scratch = false;
    EACH (member, *rotation)
        all_cleared &= judge->is_cleared[*member];
    EACH (member, *rotation) {
        /* A resting member shares the fate of the one before it, where its memory goes next. */
        if (is_named(judge, *member)) {
            is_overwritten = judge->is_cleared[*member] && !judge->probe.spared[*member];
            is_scratch = is_overwritten || (all_cleared && judge->probe.changed[*member]);
        }
        if (is_scratch)
            forget(judge, *member, whole_of(judge, *member),
                   is_overwritten ? NULL : judge->probe.spared[*member], 0);
        add_range(judge, *member, whole_of(judge, *member), is_scratch ? ROLE_SCRATCH : ROLE_STATE);
    }
}

static thneed_status clear_whole_allocations(struct judge *judge)
{
    suspect_list suspects = {0};
    for (size_t i = 0; i < judge->draft->model.allocations.count; i++)
        if (judge->probe.changed[i] || judge->probe.session->placements[i].rotation)
            *APPEND(judge->draft->arena, suspects) = (struct suspect){i, whole_of(judge, i), false, false};
    TRY(probe_suspects(&judge->probe, suspects.items, suspects.count));
    EACH (suspect, suspects)
        judge->is_cleared[suspect->allocation] = suspect->is_cleared;
    return THNEED_OK;
}

/* What is not scratch as a whole may still be in part: an arena that also holds weights, or a padded tensor.
 */
static suspect_list list_changed_parts(struct judge *judge)
{
    suspect_list parts = {0};
    for (size_t i = 0; i < judge->draft->model.allocations.count; i++) {
        if (!judge->probe.changed[i] || judge->is_cleared[i] || judge->probe.session->placements[i].rotation)
            continue;
        span_list runs = find_runs(judge, i, judge->probe.changed[i], 1);
        EACH (run, runs)
            *APPEND(judge->draft->arena, parts) = (struct suspect){i, *run, true, false};
    }
    return parts;
}

static thneed_status drop_dead_inputs(struct judge *judge)
{
    struct draft *draft = judge->draft;
    bool *is_dead = NEW(draft->arena, bool, draft->inputs.count);
    EACH (input, draft->inputs)
        TRY(probe_input(&judge->probe, input, &is_dead[INDEX_IN(draft->inputs, input)]));
    EACH (input, draft->inputs)
        if (is_dead[INDEX_IN(draft->inputs, input)]) {
            input->fate = FATE_DROPPED;
            draft_note(draft,
                       "the %zu bytes uploaded for %s are overwritten before any use, so they are no input",
                       input->size, describe_column(draft, input->column));
        }
    return THNEED_OK;
}

thneed_status find_roles(struct draft *draft, thneed_session *session, bool may_poison)
{
    size_t count = draft->model.allocations.count;
    struct judge judge = {.draft = draft,
                          .initial = NEW(draft->arena, const uint8_t *, count),
                          .view_offsets = NEW(draft->arena, index_list, count),
                          .is_cleared = NEW(draft->arena, bool, count)};
    EACH (view, draft->model.views)
        *APPEND(draft->arena, judge.view_offsets[view->allocation]) = view->offset;
    TRY(probe_start(draft, session, &judge.probe));
    EACH (output, draft->outputs)
        may_poison &= !output->is_erratic;
    if (may_poison)
        TRY(clear_whole_allocations(&judge));
    suspect_list parts = list_changed_parts(&judge);
    if (may_poison) {
        TRY(probe_suspects(&judge.probe, parts.items, parts.count));
        TRY(drop_dead_inputs(&judge));
    }
    if (judge.probe.trials_left == 0)
        draft_note(draft, "the frame has too much state or too many uploads to try each, so some scratch may "
                          "count as state, and an unused upload as an input");
    for (size_t i = 0; i < count; i++) {
        judge.initial[i] = draft->model.allocations.items[i].ranges.items[0].data.data;
        draft->model.allocations.items[i].ranges.count = 0;
    }
    check_for_alike_layers(&judge, &parts);
    EACH (rotation, draft->model.rotations)
        label_rotation(&judge, rotation);
    EACH (part, parts) {
        if (part->is_cleared)
            forget(&judge, part->allocation, part->span, judge.probe.changed[part->allocation], 1);
        add_range(&judge, part->allocation, part->span, part->is_cleared ? ROLE_SCRATCH : ROLE_STATE);
    }
    for (size_t i = 0; i < count; i++) {
        if (judge.is_cleared[i] && !session->placements[i].rotation)
            label_cleared(&judge, i);
        add_range(&judge, i, (struct span){whole_of(&judge, i).end, whole_of(&judge, i).end}, ROLE_WEIGHTS);
    }
    return THNEED_OK;
}

#include "distill/probe.h"

#include <string.h>

enum { QUICK_BASELINES = 8, SLOW_BASELINES = 2 };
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

/* Reads an allocation into the room, from the object that it had in a frame. */
static thneed_status read_as_in_frame(struct probe *probe, size_t allocation, size_t frame)
{
    struct memory then = probe->session->memory;
    then.frame = frame;
    return session_read_object(probe->session, allocation, memory_allocation(&then, allocation), probe->room);
}

static bool room_holds(const struct probe *probe, size_t allocation, const uint8_t *bytes)
{
    return memcmp(probe->room, bytes, size_of(probe, allocation)) == 0;
}

static void mark_changes(struct probe *probe, size_t allocation, const uint8_t *before)
{
    uint8_t *changed = flags(probe, probe->changed, allocation);
    for (size_t i = 0; i < size_of(probe, allocation); i++)
        changed[i] |= probe->room[i] != before[i];
}

/* Shares the bytes of what did not change, so that weights exist once. */
static thneed_status read_memory(struct probe *probe, size_t frame, const uint8_t **known, bool marks,
                                 const uint8_t ***copy)
{
    size_t count = probe->draft->model.allocations.count;
    *copy = NEW(probe->draft->arena, const uint8_t *, count);
    for (size_t i = 0; i < count; i++) {
        TRY(read_as_in_frame(probe, i, frame));
        bool same = room_holds(probe, i, known[i]);
        (*copy)[i] = same ? known[i] : arena_copy(probe->draft->arena, probe->room, size_of(probe, i));
        if (!same && marks)
            mark_changes(probe, i, known[i]);
    }
    return THNEED_OK;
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

thneed_status probe_start(struct draft *draft, thneed_session *session, struct probe *probe)
{
    size_t count = draft->model.allocations.count, largest = 0;
    const uint8_t **known = NEW(draft->arena, const uint8_t *, count), **at_end;
    for (size_t i = 0; i < count; i++) {
        known[i] = draft->model.allocations.items[i].ranges.items[0].data.data;
        largest = max_size(largest, draft->model.allocations.items[i].size);
    }
    *probe = (struct probe){draft,
                            session,
                            {0},
                            NEW(draft->arena, uint8_t *, count),
                            NEW(draft->arena, uint8_t *, count),
                            NEW(draft->arena, uint8_t, largest),
                            new_output_buffers(draft)};
    mark_uploads(probe);
    /* What changed only late. As in frame 0, so that each object is compared with its own beginning. */
    TRY(read_memory(probe, 0, known, false, &at_end));
    for (size_t i = 0; i < count; i++)
        if (at_end[i] != known[i] && !session->memory.storages[i].rotation) {
            memcpy(probe->room, at_end[i], size_of(probe, i));
            mark_changes(probe, i, known[i]);
        }
    TRY(thneed_session_reset(session));
    size_t wanted = draft->frame_seconds > SLOW_FRAME_SECONDS ? SLOW_BASELINES : QUICK_BASELINES;
    for (size_t frame = 0; frame < min_size(wanted, draft->frame_count); frame++) {
        struct baseline *baseline = APPEND(draft->arena, probe->baselines);
        baseline->outputs = new_output_buffers(draft);
        TRY(read_memory(probe, frame, known, false, &baseline->before));
        feed_frame(draft, session, frame, baseline->outputs);
        TRY(session_run_all_stages(session));
        TRY(read_memory(probe, frame, baseline->before, true, &baseline->after));
        known = baseline->after;
    }
    return THNEED_OK;
}

struct trial {
    size_t frame;
    const uint8_t *poison;
    const struct suspect *suspects;
    size_t suspect_count;
    const struct channel *input; /* to poison instead */
};

static bool is_poisoned(const struct probe *probe, const struct suspect *suspect, size_t byte)
{
    return !suspect->only_changed || probe->changed[suspect->allocation][byte];
}

static bool may_differ(const struct probe *probe, size_t allocation)
{
    return probe->changed[allocation] || probe->session->memory.storages[allocation].rotation;
}

static thneed_status prepare_memory(struct probe *probe, const struct trial *trial)
{
    thneed_session *session = probe->session;
    session->memory.frame = trial->frame;
    for (size_t i = 0; i < probe->draft->model.allocations.count; i++) {
        if (!may_differ(probe, i))
            continue;
        memcpy(probe->room, probe->baselines.items[trial->frame].before[i], size_of(probe, i));
        for (const struct suspect *suspect = trial->suspects;
             suspect != trial->suspects + trial->suspect_count; suspect++)
            for (size_t byte = suspect->span.start; suspect->allocation == i && byte < suspect->span.end;
                 byte++)
                if (is_poisoned(probe, suspect, byte))
                    probe->room[byte] = trial->poison[byte % 4];
        TRY(session_write_object(session, i, memory_allocation(&session->memory, i), probe->room));
    }
    return THNEED_OK;
}

/* Takes poison that stayed where nothing ever changes out of the room. */
static void forgive_spared(struct probe *probe, const struct trial *trial, const struct suspect *suspect)
{
    size_t allocation = suspect->allocation;
    const uint8_t *expected = probe->baselines.items[trial->frame].after[allocation],
                  *changed = probe->changed[allocation];
    for (size_t byte = suspect->span.start; !suspect->only_changed && byte < suspect->span.end; byte++)
        if (probe->room[byte] != expected[byte] && probe->room[byte] == trial->poison[byte % 4] &&
            !(changed && changed[byte])) {
            flags(probe, probe->spared, allocation)[byte] = 1;
            probe->room[byte] = expected[byte];
        }
}

static thneed_status compare_memory(struct probe *probe, const struct trial *trial, bool *same)
{
    const struct baseline *baseline = &probe->baselines.items[trial->frame];
    for (size_t i = 0; i < probe->draft->model.allocations.count; i++) {
        TRY(read_as_in_frame(probe, i, trial->frame));
        if (room_holds(probe, i, baseline->after[i]))
            continue;
        for (size_t j = 0; j < trial->suspect_count; j++)
            if (trial->suspects[j].allocation == i)
                forgive_spared(probe, trial, &trial->suspects[j]);
        *same &= room_holds(probe, i, baseline->after[i]);
        if (!may_differ(probe, i)) /* prepare_memory would not put it right */
            TRY(session_write_object(probe->session, i, memory_allocation(&probe->session->memory, i),
                                     baseline->before[i]));
    }
    return THNEED_OK;
}

static thneed_status run_trial(struct probe *probe, const struct trial *trial, bool *same)
{
    const struct draft *draft = probe->draft;
    TRY(prepare_memory(probe, trial));
    feed_frame(draft, probe->session, trial->frame, probe->outputs);
    if (trial->input) {
        for (size_t byte = 0; byte < trial->input->size; byte++)
            probe->room[byte] = trial->poison[byte % 4];
        probe->session->inputs[trial->input->port] = probe->room;
    }
    TRY(session_run_all_stages(probe->session));
    EACH (output, draft->outputs) {
        size_t index = INDEX_IN(draft->outputs, output);
        *same &= output->is_witness ||
                 memcmp(probe->outputs[index], probe->baselines.items[trial->frame].outputs[index],
                        output->size) == 0;
    }
    return compare_memory(probe, trial, same);
}

static thneed_status run_trials(struct probe *probe, struct trial trial, bool *same)
{
    *same = true;
    for (size_t run = 0; *same && run < max_size(probe->baselines.count, COUNT_OF(poisons)); run++) {
        trial.frame = run % probe->baselines.count;
        trial.poison = poisons[run % COUNT_OF(poisons)];
        TRY(run_trial(probe, &trial, same));
    }
    return THNEED_OK;
}

/* All at once, since most are scratch, and else by halves. */
thneed_status probe_suspects(struct probe *probe, struct suspect *suspects, size_t count)
{
    bool same = true;
    if (count > 0)
        TRY(run_trials(probe, (struct trial){.suspects = suspects, .suspect_count = count}, &same));
    for (size_t i = 0; i < count; i++) {
        suspects[i].is_cleared = same;
        if (!same && !suspects[i].only_changed)
            probe->spared[suspects[i].allocation] = NULL;
    }
    if (same || count == 1)
        return THNEED_OK;
    TRY(probe_suspects(probe, suspects, count / 2));
    return probe_suspects(probe, suspects + count / 2, count - count / 2);
}

thneed_status probe_input(struct probe *probe, struct channel *input, bool *is_dead)
{
    const struct draft *draft = probe->draft;
    *is_dead = false;
    if (input->argument != NONE)
        return THNEED_OK;
    size_t allocation = channel_view(draft, input)->allocation;
    bool is_still_there = is_linear_channel(draft, input) || input->size == size_of(probe, allocation);
    EACH (baseline, probe->baselines) {
        const uint8_t *after =
            baseline->after[allocation] + region_span(&draft->model, channel_region(draft, input)).start;
        is_still_there =
            is_still_there &&
            memcmp(after, input->values[INDEX_IN(probe->baselines, baseline)].data, input->size) == 0;
    }
    input->is_overwritten = !is_still_there;
    input->is_preserved = is_still_there;
    if (is_still_there || draft->model.allocations.items[allocation].access == ACCESS_READ)
        return THNEED_OK;
    return run_trials(probe, (struct trial){.input = input}, is_dead);
}

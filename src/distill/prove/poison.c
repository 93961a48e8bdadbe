#include "distill/prove/poisoning.h"
#include "replay/core/memory.h"

#include <string.h>

/* Each trial costs a frame, and each piece of state some trials, so their number must not grow with a large
 * frame. The work counts commands and pieces. */
enum { MIN_TRIALS = 64, TRIAL_WORK = 4000000 };

/* As floats of any width, moderate numbers of opposite signs. They differ in every byte. */
static const uint8_t poisons[2][4] = {{0x3b, 0x45, 0x59, 0x42}, {0xc6, 0xb9, 0xa7, 0xc1}};

struct poisoner poisoner_create(struct arena *arena, const struct baseline *baseline, thneed_session *session)
{
    const thneed_model *model = &baseline->assembly->model;
    const struct candidates *candidates = baseline->assembly->plan.candidates;
    size_t room_size = FETCH_SIZE;
    EACH (piece, baseline->pieces)
        room_size = max_size(room_size, span_size(piece->span));
    EACH (input, candidates->inputs)
        room_size = max_size(room_size, input->size);
    size_t trials = max_size(MIN_TRIALS, TRIAL_WORK / (model->commands.count + baseline->pieces.count));
    return (struct poisoner){arena,     baseline,
                             session,   NEW(arena, uint8_t *, model->allocations.count),
                             trials,    NEW(arena, uint8_t, room_size),
                             room_size, new_output_buffers(arena, candidates)};
}

struct trial {
    struct poisoner *poisoner;
    size_t frame;
    const struct baseline_frame *expected;
    const uint8_t *poison;
    struct memory_part *parts;
    size_t part_count;
    size_t input; /* a candidate to poison instead, or NONE */
    bool same;
};

static bool may_differ(const struct baseline *baseline, size_t allocation)
{
    return baseline->changed[allocation] || baseline->layout->rotates[allocation];
}

/* The number of the trial's parts that lie in earlier allocations. */
static size_t count_parts_before(const struct trial *trial, size_t allocation)
{
    size_t low = 0, high = trial->part_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (trial->parts[middle].allocation < allocation)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static memory_part_list parts_in(const struct trial *trial, size_t allocation)
{
    size_t first = count_parts_before(trial, allocation),
           count = count_parts_before(trial, allocation + 1) - first;
    return (memory_part_list){count ? &trial->parts[first] : NULL, count, 0};
}

static void add_poison(const struct trial *trial, const struct piece *piece, uint8_t *bytes)
{
    memory_part_list parts = parts_in(trial, piece->allocation);
    EACH (part, parts) {
        struct span shared = span_intersection(part->span, piece->span);
        for (size_t byte = shared.start; byte < shared.end; byte++)
            if (!part->only_changed || trial->poisoner->baseline->changed[part->allocation][byte])
                bytes[byte - piece->span.start] = trial->poison[byte % 4];
    }
}

static thneed_status prepare_memory(const struct trial *trial)
{
    const struct poisoner *poisoner = trial->poisoner;
    thneed_session *session = poisoner->session;
    session->frame = trial->frame;
    size_t used = 0;
    thneed_status status = THNEED_OK;
    ENUMERATE (index, piece, poisoner->baseline->pieces) {
        size_t size = span_size(piece->span);
        if (!may_differ(poisoner->baseline, piece->allocation))
            continue;
        if (size > poisoner->room_size - used) {
            TRY(session_wait(session));
            used = 0;
        }
        uint8_t *bytes = memcpy(poisoner->room + used, trial->expected->before[index], size);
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
static void forgive_intact_poison(const struct trial *trial, const struct memory_part *part,
                                  const struct fetched *piece)
{
    struct poisoner *poisoner = trial->poisoner;
    const uint8_t *expected = trial->expected->after[piece->tag],
                  *changed = poisoner->baseline->changed[piece->allocation];
    struct span shared = span_intersection(part->span, piece->span);
    for (size_t byte = shared.start; !part->only_changed && byte < shared.end; byte++) {
        size_t i = byte - piece->span.start;
        if (piece->bytes[i] != expected[i] && piece->bytes[i] == trial->poison[byte % 4] &&
            !(changed && changed[byte])) {
            uint8_t **intact = &poisoner->intact[piece->allocation];
            if (!*intact)
                *intact = NEW(poisoner->arena, uint8_t,
                              allocation_size(poisoner->baseline->layout, piece->allocation));
            (*intact)[byte] = 1;
            piece->bytes[i] = expected[i];
        }
    }
}

static thneed_status compare_piece(void *data, const struct fetched *piece)
{
    struct trial *trial = data;
    size_t size = span_size(piece->span);
    if (memcmp(piece->bytes, trial->expected->after[piece->tag], size) == 0)
        return THNEED_OK;
    memory_part_list parts = parts_in(trial, piece->allocation);
    EACH (part, parts)
        if (trial->same)
            forgive_intact_poison(trial, part, piece);
    trial->same &= memcmp(piece->bytes, trial->expected->after[piece->tag], size) == 0;
    if (may_differ(trial->poisoner->baseline, piece->allocation))
        return THNEED_OK; /* prepare_memory puts it right */
    return session_write(trial->poisoner->session, piece->allocation, piece->span,
                         trial->expected->before[piece->tag]);
}

static thneed_status run_trial(struct trial *trial)
{
    const struct poisoner *poisoner = trial->poisoner;
    const struct assembly *assembly = poisoner->baseline->assembly;
    const struct candidates *candidates = assembly->plan.candidates;
    TRY(prepare_memory(trial));
    feed_frame(assembly, poisoner->session, trial->frame, poisoner->outputs);
    if (trial->input != NONE) {
        for (size_t byte = 0; byte < candidates->inputs.items[trial->input].size; byte++)
            poisoner->room[byte] = trial->poison[byte % 4];
        poisoner->session->inputs[assembly->input_ports[trial->input]] = poisoner->room;
    }
    TRY(session_run_all_stages(poisoner->session));
    ENUMERATE (index, output, candidates->outputs)
        trial->same &= is_preview(output) ||
                       memcmp(poisoner->outputs[index], trial->expected->outputs[index], output->size) == 0;
    return fetch_pieces(poisoner->baseline, trial->frame,
                        &(struct fetcher){poisoner->session, compare_piece, .data = trial});
}

static thneed_status run_trials(struct trial trial, bool *same)
{
    struct poisoner *poisoner = trial.poisoner;
    trial.same = poisoner->trials_left > 0;
    for (size_t run = 0; trial.same && run < max_size(poisoner->baseline->frames.count, COUNT_OF(poisons));
         run++) {
        trial.frame = run % poisoner->baseline->frames.count;
        trial.expected = &poisoner->baseline->frames.items[trial.frame];
        trial.poison = poisons[run % COUNT_OF(poisons)];
        poisoner->trials_left -= poisoner->trials_left > 0;
        TRY(run_trial(&trial));
    }
    *same = trial.same;
    return THNEED_OK;
}

/* All at once, since most are scratch, and else by halves. */
thneed_status poison_parts(struct poisoner *poisoner, struct memory_part *parts, size_t count)
{
    bool same = true;
    if (count > 0)
        TRY(run_trials((struct trial){poisoner, .parts = parts, .part_count = count, .input = NONE}, &same));
    for (size_t i = 0; i < count; i++) {
        parts[i].is_scratch = same;
        if (!same && !parts[i].only_changed)
            poisoner->intact[parts[i].allocation] = NULL;
    }
    if (same || count == 1 || poisoner->trials_left == 0)
        return THNEED_OK;
    TRY(poison_parts(poisoner, parts, count / 2));
    return poison_parts(poisoner, parts + count / 2, count - count / 2);
}

thneed_status poison_input(struct poisoner *poisoner, size_t input, bool *is_unused)
{
    return run_trials((struct trial){poisoner, .input = input}, is_unused);
}

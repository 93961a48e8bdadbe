#include "tools/compare/diff.h"

#include "replay/cpu/backend.h"
#include "tools/loading.h"
#include "trial/feed.h"

#include <string.h>

static size_t next_required(const port_list *ports, size_t index)
{
    while (index < ports->count && ports->items[index].info.optional)
        index++;
    return index;
}

/* Required inputs go by their order, since either model may have renamed them. */
static thneed_status share_inputs(const struct diff *diff, const void **second)
{
    const port_list *a = &diff->sides[0].model->inputs, *b = &diff->sides[1].model->inputs;
    for (size_t i = next_required(a, 0), j = next_required(b, 0); i < a->count || j < b->count;
         i = next_required(a, i + 1), j = next_required(b, j + 1)) {
        if (i >= a->count || j >= b->count)
            return FAIL(THNEED_ERROR_USAGE, "only %s has the input %s, expected models with the same inputs",
                        diff->sides[i >= a->count].path,
                        (i < a->count ? &a->items[i] : &b->items[j])->info.name);
        if (a->items[i].info.size != b->items[j].info.size)
            return FAIL(THNEED_ERROR_USAGE, "%s has %zu bytes in %s and %zu in %s, expected the same inputs",
                        a->items[i].info.name, a->items[i].info.size, diff->sides[0].path,
                        b->items[j].info.size, diff->sides[1].path);
        second[j] = diff->inputs.inputs[i];
    }
    for (size_t i = 0; i < a->count; i++) {
        size_t j = port_find(b, a->items[i].info.name);
        if (!a->items[i].info.optional || !diff->inputs.inputs[i])
            continue;
        if (j == NONE || b->items[j].info.size != a->items[i].info.size)
            return FAIL(THNEED_ERROR_USAGE, "%s has no input like %s", diff->sides[1].path,
                        a->items[i].info.name);
        second[j] = diff->inputs.inputs[i];
    }
    return THNEED_OK;
}

/* By name, and those that are left by their order. */
static thneed_status pair_outputs(struct arena *arena, struct diff *diff)
{
    const port_list *a = &diff->sides[0].model->outputs, *b = &diff->sides[1].model->outputs;
    bool *is_taken = NEW(arena, bool, b->count);
    bool has_pair = false;
    EACH (port, *a) {
        size_t other = port_find(b, port->info.name);
        for (size_t j = 0; other == NONE && j < b->count; j++)
            if (!is_taken[j] && port_find(a, b->items[j].info.name) == NONE &&
                b->items[j].info.size == port->info.size)
                other = j;
        if (other != NONE)
            has_pair = is_taken[other] = true;
        *APPEND(arena, diff->outputs) = (struct output_pair){
            {INDEX_IN(*a, port), other},
            .type = port->info.type || other == NONE ? port->info.type : b->items[other].info.type};
    }
    for (size_t j = 0; j < b->count; j++)
        if (!is_taken[j])
            *APPEND(arena, diff->outputs) = (struct output_pair){{NONE, j}, .type = b->items[j].info.type};
    if (!has_pair && diff->outputs.count)
        return FAIL(THNEED_ERROR_USAGE, "the models have no output in common, by name or by size");
    return THNEED_OK;
}

static thneed_status compare_frame(struct diff *diff)
{
    struct arena *arena = &diff->frame_arena;
    arena_free(arena);
    arena->exhausted = exit_out_of_memory;
    kept_list kept[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        TRY_WITHIN(keep_tensors(arena, diff->sides[i].model, diff->sides[i].reader, &kept[i]), "%s",
                   diff->sides[i].path);
    bool outputs_differ = false;
    EACH (pair, diff->outputs) {
        if (pair->outputs[0] == NONE || pair->outputs[1] == NONE)
            continue;
        pair->difference =
            compare_elements(pair->type, session_output(diff->sides[1].session, pair->outputs[1]),
                             session_output(diff->sides[0].session, pair->outputs[0]), diff->tolerance);
        outputs_differ |= pair->difference.differing > 0;
        diff->differs |= pair->difference.beyond > 0;
    }
    diff->pairing = pair_tensors(arena, kept[0], kept[1], outputs_differ, diff->tolerance);
    if (diff->pairing.is_by_values && !diff->outputs.count)
        return FAIL(THNEED_ERROR_USAGE,
                    "the models have unlike launches and no outputs, so there is nothing to compare");
    /* A counterpart that is merely near is a guess, which may explain a difference but is none itself. */
    EACH (pair, diff->pairing.pairs)
        diff->differs |= !diff->pairing.is_by_values && pair->difference.beyond > 0;
    return THNEED_OK;
}

static thneed_status load_sides(struct side *sides)
{
    TRY(load_model(sides[0].path, &sides[0].model));
    bool is_one_model = strcmp(sides[0].path, sides[1].path) == 0;
    sides[1].model = is_one_model ? sides[0].model : NULL;
    thneed_status status = is_one_model ? THNEED_OK : load_model(sides[1].path, &sides[1].model);
    if (status != THNEED_OK && sides[0].device != sides[1].device)
        error_prefix("expected a second model, or the first again, before any INPUT");
    for (size_t i = 0; status == THNEED_OK && i < (is_one_model ? 1 : SIDES); i++)
        EACH (warning, sides[i].model->warnings)
            report("warning from %s: %s", sides[i].path, *warning);
    return status;
}

static thneed_status open_sides(struct arena *arena, struct side *sides)
{
    /* A wrong name shows before the long work. */
    if (sides[0].device != sides[1].device && !is_native_device(sides[1].device))
        TRY(choose_device(arena, sides[1].device, sides[1].model, &(struct chosen_device){0}));
    for (struct side *side = sides; side < sides + SIDES; side++) {
        side->analysis = sides[0].analysis;
        if (side->analysis.model != side->model)
            TRY_WITHIN(analyze_with_notes(arena, side->model, side->device, &side->analysis), "%s",
                       side->path);
    }
    for (struct side *side = sides; side < sides + SIDES; side++) {
        TRY_WITHIN(
            open_session(side->model, (thneed_session_options){.device = side->device}, &side->session), "%s",
            side->path);
        TRY(tensor_reader_create(&side->analysis, side->session, &side->reader));
    }
    return THNEED_OK;
}

thneed_status diff_run(struct arena *arena, word_list inputs, struct diff *diff)
{
    struct side *sides = diff->sides;
    TRY(load_sides(sides));
    TRY(input_frames_open(arena, sides[0].model, inputs, &diff->inputs));
    const void **second = NEW(arena, const void *, sides[1].model->inputs.count);
    TRY(share_inputs(diff, second));
    TRY(pair_outputs(arena, diff));
    TRY(open_sides(arena, sides));
    input_frames_attach(&diff->inputs, sides[0].session);
    memcpy(sides[1].session->inputs, second, sides[1].model->inputs.count * sizeof *second);
    struct progress progress = progress_start("frames", 0);
    for (bool ended; !diff->differs; progress_update(&progress, ++diff->frame_count)) {
        TRY(input_frames_next(&diff->inputs, &ended));
        if (ended)
            break;
        TRY(compare_frame(diff));
    }
    return THNEED_OK;
}

void diff_close(struct diff *diff)
{
    arena_free(&diff->frame_arena);
    input_frames_close(&diff->inputs);
    for (size_t i = 0; i < SIDES; i++) {
        tensor_reader_destroy(diff->sides[i].reader);
        thneed_session_destroy(diff->sides[i].session);
    }
    if (diff->sides[1].model != diff->sides[0].model)
        thneed_model_destroy(diff->sides[1].model);
    thneed_model_destroy(diff->sides[0].model);
}

#include "cli/compare/diff.h"

#include "base/messages.h"
#include "cli/toolbox/differences.h"
#include "cli/toolbox/subcommands.h"
#include "tools/frames/input_frames.h"
#include "trial/devices.h"

#include <string.h>

static const struct usage usage = {
    "Usage: thneed diff A B [INPUT] [NAME=FILE]... [options]\n"
    "       thneed diff MODEL --device FIRST --device SECOND [options]\n"
    "\n"
    "Runs two models, or one on two devices, on the same input. It names the first launch that differs, and\n"
    "shows how the error grows from there. The exit status is 1 if they differ.\n" SUPPLY_HELP
    "For one model on two devices with an INPUT, give it as both A and B.\n"
    "\n"
    "  -d, --device DEVICE  a device's number, or a part of a name; twice, for one on each "
    "side\n" TOLERANCE_HELP
    "      --all            list every tensor from the first difference on, however many there are\n"
    "      --json           print the findings as JSON\n"
    "  -h, --help           show this help\n"
    "\n"
    "Example: thneed diff model.thneed optimized.thneed input.bin\n",
    "two models, or one model and two devices", 1, NONE};

static size_t next_required(const port_list *ports, size_t index)
{
    while (index < ports->count && ports->items[index].info.optional)
        index++;
    return index;
}

/* Required inputs go by their order, since either model may have renamed them. */
static thneed_status share_inputs(const struct diff *diff, const struct supply *supply, const void **second)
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
        second[j] = supply->inputs[i];
    }
    for (size_t i = 0; i < a->count; i++) {
        size_t j = port_find(b, a->items[i].info.name);
        if (!a->items[i].info.optional || !supply->inputs[i])
            continue;
        if (j == NONE || b->items[j].info.size != a->items[i].info.size)
            return FAIL(THNEED_ERROR_USAGE, "%s has no input like %s", diff->sides[1].path,
                        a->items[i].info.name);
        second[j] = supply->inputs[i];
    }
    return THNEED_OK;
}

/* By name, and those that are left by their order. */
static thneed_status pair_outputs(struct diff *diff)
{
    struct arena *arena = &diff->tool.arena;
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

static struct bytes output_bytes(const struct diff *diff, const struct output_pair *pair, size_t side)
{
    const thneed_session *session = diff->sides[side].session;
    return (struct bytes){session->outputs[pair->outputs[side]],
                          session->model->outputs.items[pair->outputs[side]].info.size};
}

static thneed_status compare_frame(struct diff *diff, struct arena *arena)
{
    kept_list kept[SIDES];
    for (size_t i = 0; i < SIDES; i++)
        TRY_WITHIN(keep_tensors(arena, diff->sides[i].model, diff->sides[i].reader, &kept[i]), "%s",
                   diff->sides[i].path);
    bool outputs_differ = false;
    EACH (pair, diff->outputs) {
        if (pair->outputs[0] == NONE || pair->outputs[1] == NONE)
            continue;
        pair->difference = compare_elements(pair->type, output_bytes(diff, pair, 1),
                                            output_bytes(diff, pair, 0), diff->tolerance);
        outputs_differ |= pair->difference.differing > 0;
        diff->tool.differs |= pair->difference.beyond > 0;
    }
    diff->pairing = pair_tensors(arena, kept[0], kept[1], outputs_differ, diff->tolerance);
    if (diff->pairing.is_by_values && !diff->outputs.count)
        return FAIL(THNEED_ERROR_USAGE,
                    "the models have unlike launches and no outputs, so there is nothing to compare");
    /* A counterpart that is merely near is a guess, which may explain a difference but is none itself. */
    EACH (pair, diff->pairing.pairs)
        diff->tool.differs |= !diff->pairing.is_by_values && pair->difference.beyond > 0;
    return THNEED_OK;
}

static thneed_status compare_frames(struct diff *diff, struct supply *supply, struct arena *frame_arena)
{
    struct progress progress = progress_start("frames", 0);
    thneed_status status = THNEED_OK;
    for (bool ended = false; status == THNEED_OK && !diff->tool.differs;) {
        status = supply_next(supply, &ended);
        if (status != THNEED_OK || ended)
            break;
        arena_free(frame_arena);
        status = compare_frame(diff, frame_arena);
        progress_update(&progress, ++diff->frame_count);
    }
    progress_finish(&progress);
    return status;
}

static thneed_status open_sides(struct diff *diff, const char *const *devices)
{
    struct side *sides = diff->sides;
    /* A wrong name shows before the long work. */
    if (devices[0] != devices[1])
        TRY(choose_device(&diff->tool.arena, devices[1], sides[1].model, &(struct chosen_device){0}));
    TRY_WITHIN(tool_analyze(&diff->tool, sides[0].model, devices[0], &sides[0].analysis), "%s",
               sides[0].path);
    sides[1].analysis = sides[0].analysis;
    if (sides[1].model != sides[0].model)
        TRY_WITHIN(tool_analyze(&diff->tool, sides[1].model, devices[1], &sides[1].analysis), "%s",
                   sides[1].path);
    for (size_t i = 0; i < SIDES; i++) {
        TRY_WITHIN(
            open_session(sides[i].model, (thneed_session_options){.device = devices[i]}, &sides[i].session),
            "%s", sides[i].path);
        TRY(tensor_reader_create(&sides[i].analysis, sides[i].session, &sides[i].reader));
    }
    return THNEED_OK;
}

static thneed_status load_second_model(struct diff *diff, const char *const *devices)
{
    thneed_status status = load_model(diff->sides[1].path, &diff->sides[1].model);
    if (status != THNEED_OK && devices[0] != devices[1])
        return FAIL_WITHIN(status, "expected a second model, or the first again, before any INPUT");
    return status;
}

static thneed_status run(struct diff *diff, const char *const *devices, struct supply *supply,
                         struct arena *frame_arena)
{
    struct tool *tool = &diff->tool;
    struct side *sides = diff->sides;
    TRY(tool_load_model(tool));
    sides[0].model = tool->model;
    if (strcmp(sides[0].path, sides[1].path) == 0)
        sides[1].model = tool->model;
    else
        TRY(load_second_model(diff, devices));
    for (size_t i = 0; i < (sides[1].model == tool->model ? 1 : SIDES); i++)
        EACH (warning, sides[i].model->warnings)
            report("warning from %s: %s", sides[i].path, *warning);
    TRY(supply_open(&tool->arena, tool->model, tool->operands, SIDES, supply));
    const void **second = NEW(&tool->arena, const void *, sides[1].model->inputs.count);
    TRY(share_inputs(diff, supply, second));
    TRY(pair_outputs(diff));
    TRY(open_sides(diff, devices));
    supply_attach(supply, sides[0].session);
    memcpy(sides[1].session->inputs, second, sides[1].model->inputs.count * sizeof *second);
    diff->input = supply_describe(supply);
    TRY(compare_frames(diff, supply, frame_arena));
    return print_diff(diff);
}

int run_diff(int count, char **words)
{
    struct diff diff = {0};
    struct tool *tool = &diff.tool;
    word_list chosen = {0};
    const struct flag flags[] = {{"device", 'd', .texts = &chosen},
                                 {"tolerance", .number = &diff.tolerance},
                                 {"all", .is_set = &diff.shows_all},
                                 JSON_FLAG(tool),
                                 {0}};
    tool_start(tool, &usage, flags, count, words);
    if (chosen.count > SIDES || (tool->operands.count < SIDES && chosen.count < SIDES))
        tool_fail_usage(tool, "expected %s", usage.operands);
    const char *devices[SIDES] = {NULL};
    for (size_t i = 0; i < SIDES; i++) {
        diff.sides[i].path = tool->operands.items[min_size(i, tool->operands.count - 1)];
        devices[i] = chosen.count ? chosen.items[min_size(i, chosen.count - 1)] : NULL;
    }
    struct supply supply = {0};
    struct arena frame_arena = {.exhausted = exit_out_of_memory};
    thneed_status status = run(&diff, devices, &supply, &frame_arena);
    arena_free(&frame_arena);
    supply_close(&supply);
    for (size_t i = 0; i < SIDES; i++) {
        tensor_reader_destroy(diff.sides[i].reader);
        thneed_session_destroy(diff.sides[i].session);
    }
    if (diff.sides[1].model != tool->model)
        thneed_model_destroy(diff.sides[1].model);
    return tool_finish(tool, status);
}

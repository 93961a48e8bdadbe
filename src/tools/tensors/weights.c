#include "tools/tensors/tensors.h"

#include <string.h>

static void note_user(const struct analysis *analysis, size_t command, size_t argument, struct weight *weight)
{
    thneed_type type = analysis->types[command][argument];
    weight->command = command;
    weight->argument = argument;
    weight->type = span_size(weight->span) % thneed_type_size(type) ? THNEED_TYPE_UNKNOWN : type;
}

/* first_of has, for each allocation and one more, where its weights begin in the list. */
static void find_users(const struct analysis *analysis, weight_list weights, const size_t *first_of)
{
    const thneed_model *model = analysis->model;
    EACH (command, model->commands)
        for (size_t i = 0; command->operation == OP_LAUNCH && i < command->launch.arguments.count; i++) {
            const struct argument *argument = &command->launch.arguments.items[i];
            if (argument->kind != ARGUMENT_VIEW)
                continue;
            const struct view *view = &model->views.items[argument->view];
            for (size_t j = first_of[view->allocation]; j < first_of[view->allocation + 1]; j++)
                if (weights.items[j].command == NONE && spans_overlap(weights.items[j].span, view_span(view)))
                    note_user(analysis, INDEX_IN(model->commands, command), i, &weights.items[j]);
        }
}

weight_list list_weights(struct arena *arena, const struct analysis *analysis)
{
    const thneed_model *model = analysis->model;
    weight_list weights = {0};
    size_t *first_of = NEW(arena, size_t, model->allocations.count + 1);
    ENUMERATE (index, allocation, model->allocations) {
        EACH (range, allocation->ranges) {
            /* Beside other roles, zeros that nothing changes are padding. */
            if (range->role != ROLE_WEIGHTS || (!range->data.size && allocation->ranges.count > 1))
                continue;
            const char *name =
                arena_format(arena, range->offset ? "weights%zu_%zu" : "weights%zu", index, range->offset);
            *APPEND(arena, weights) = (struct weight){name, NONE, index, range_span(range), .command = NONE};
        }
        first_of[index + 1] = weights.count;
    }
    find_users(analysis, weights, first_of);
    ENUMERATE (i, port, model->inputs)
        if (port->info.optional)
            *APPEND(arena, weights) = (struct weight){
                port->info.name, i, NONE, {0, port->info.size}, port->info.type, .command = NONE};
    return weights;
}

static thneed_status find_by_place(struct arena *arena, const struct analysis *analysis, const char *text,
                                   struct weight *weight)
{
    const thneed_model *model = analysis->model;
    struct launch_place place;
    TRY(find_place(arena, model, text, &place));
    size_t command = place.commands.items[0];
    const struct view *view =
        &model->views.items[model->commands.items[command].launch.arguments.items[place.argument].view];
    EACH (range, model->allocations.items[view->allocation].ranges)
        if (range->role != ROLE_WEIGHTS && spans_overlap(range_span(range), view_span(view)))
            return FAIL(THNEED_ERROR_USAGE,
                        "frames change that memory, expected a weight. thneed extract --weights lists them");
    *weight = (struct weight){text, NONE, view->allocation, .span = view_span(view)};
    note_user(analysis, command, place.argument, weight);
    return THNEED_OK;
}

thneed_status find_weight(struct arena *arena, const struct analysis *analysis, const char *text,
                          struct weight *weight)
{
    weight_list weights = list_weights(arena, analysis);
    EACH (listed, weights)
        if (strcmp(listed->name, text) == 0) {
            *weight = *listed;
            return THNEED_OK;
        }
    if (strchr(text, ':'))
        return find_by_place(arena, analysis, text, weight);
    return FAIL(THNEED_ERROR_USAGE,
                "there is no weight %s, expected LAUNCH:ARGUMENT or a name from thneed extract --weights",
                text);
}

struct bytes weight_bytes(struct arena *arena, const thneed_model *model, const struct weight *weight)
{
    if (weight->input != NONE)
        return model->inputs.items[weight->input].initial;
    const struct range *range = model->allocations.items[weight->allocation].ranges.items;
    while (range->offset != weight->span.start)
        range++;
    return range->data.size ? range->data : (struct bytes){NEW(arena, uint8_t, range->size), range->size};
}

void replace_weight(struct arena *arena, thneed_model *model, const struct weight *weight,
                    const uint8_t *bytes)
{
    if (weight->input != NONE) {
        model->inputs.items[weight->input].initial.data = bytes;
        EACH (frame, model->frames)
            frame->inputs.items[weight->input].data = bytes;
        return;
    }
    EACH (range, model->allocations.items[weight->allocation].ranges) {
        struct span shared = span_intersection(range_span(range), weight->span);
        if (span_size(shared) == 0)
            continue;
        uint8_t *data = range->data.size ? arena_copy(arena, range->data.data, range->size)
                                         : NEW(arena, uint8_t, range->size);
        memcpy(data + shared.start - range->offset, bytes + shared.start - weight->span.start,
               span_size(shared));
        range->data = (struct bytes){data, range->size};
    }
}

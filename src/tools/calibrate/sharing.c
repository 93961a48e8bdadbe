#include "tools/calibrate/parts.h"

bool weights_are_constant(const struct analysis *analysis)
{
    const thneed_model *model = analysis->model;
    EACH (command, model->commands) {
        const struct effect *effect = &analysis->effects[INDEX_IN(model->commands, command)];
        bool is_proven = command->operation != OP_LAUNCH || effect->is_traced;
        EACH (footprint, effect->footprints) {
            const struct allocation *allocation =
                &model->allocations.items[model->views.items[footprint->view].allocation];
            if (allocation->access != ACCESS_READ && (!is_proven || footprint->writes.count) &&
                allocation_is_weights(allocation))
                return false;
        }
    }
    return true;
}

static span_set written_weights(struct arena *arena, const thneed_model *model, const struct tensor *tensor)
{
    const struct allocation *allocation = &model->allocations.items[tensor->allocation];
    if (allocation_role_size(allocation, ROLE_WEIGHTS) == 0)
        return (span_set){0};
    span_set others = {0};
    EACH (range, allocation->ranges)
        if (range->role != ROLE_WEIGHTS)
            spans_extend(arena, &others, range_span(range));
    return spans_without(arena, spans_union(arena, tensor->certain, tensor->uncertain), others);
}

static bool is_read_before_overwritten(struct arena *arena, const struct analysis *analysis,
                                       size_t allocation, span_set bytes)
{
    const thneed_model *model = analysis->model;
    for (size_t command = 0; command < model->commands.count && bytes.count; command++) {
        span_set left = bytes;
        EACH (footprint, analysis->effects[command].footprints) {
            const struct view *view = &model->views.items[footprint->view];
            if (view->allocation != allocation)
                continue;
            if (spans_meet(bytes, spans_shifted(arena, footprint->reads, view->offset)))
                return true;
            if (!model->commands.items[command].phase)
                left = spans_without(arena, left, spans_shifted(arena, footprint->overwrites, view->offset));
        }
        bytes = left;
    }
    return false;
}

const struct tensor *find_hidden_state(struct arena *arena, const struct analysis *analysis)
{
    EACH (tensor, analysis->tensors)
        if (is_read_before_overwritten(arena, analysis, tensor->allocation,
                                       written_weights(arena, analysis->model, tensor)))
            return tensor;
    return NULL;
}

size_t find_pinned_launch(const struct analysis *analysis)
{
    for (size_t command = 0; command < analysis->model->commands.count; command++)
        if (analysis->effects[command].is_pinned)
            return analysis->launch_numbers[command];
    return NONE;
}

#include "analysis/tensors.h"

/* Of one command, in one allocation. */
static span_set touched(struct arena *arena, const struct analysis *analysis, size_t command,
                        size_t allocation, bool by_writes)
{
    span_set all = {0};
    EACH (footprint, analysis->effects[command].footprints) {
        const struct view *view = &analysis->model->views.items[footprint->view];
        if (view->allocation == allocation)
            all = spans_union(
                arena, all,
                spans_shifted(arena, by_writes ? footprint->writes : footprint->reads, view->offset));
    }
    return all;
}

/* Leaves out the state, and what the frame has written so far. */
static span_set without_values(struct arena *arena, const struct analysis *analysis,
                               const struct tensor *tensor, span_set bytes)
{
    EACH (range, analysis->model->allocations.items[tensor->allocation].ranges)
        if (range->role == ROLE_STATE)
            bytes = spans_without(arena, bytes, spans_of(arena, range_span(range)));
    for (size_t command = tensor->command; command-- > 0 && bytes.count;)
        bytes = spans_without(arena, bytes, touched(arena, analysis, command, tensor->allocation, true));
    return bytes;
}

/* A launch that works in place may leave an element as it is, and that is its result all the same. */
static void divide_bytes(struct arena *arena, const struct analysis *analysis,
                         const struct footprint *footprint, struct tensor *tensor)
{
    const struct view *view = &analysis->model->views.items[tensor->view];
    size_t width = thneed_type_size(tensor->type);
    span_set all =
        spans_shifted(arena, spans_in_units(arena, footprint->writes, width, view->size), view->offset);
    for (size_t i = analysis->tensors_of[tensor->command].start; i < analysis->tensors.count; i++) {
        const struct tensor *other = &analysis->tensors.items[i];
        if (other->allocation == tensor->allocation)
            all = spans_without(arena, spans_without(arena, all, other->certain), other->uncertain);
    }
    span_set always = spans_in_units(arena, footprint->overwrites, width, view->size);
    span_set uncertain = spans_without(arena, all, spans_shifted(arena, always, view->offset));
    if (uncertain.count) {
        span_set unread = spans_without(arena, uncertain,
                                        touched(arena, analysis, tensor->command, tensor->allocation, false));
        tensor->uncertain = spans_union(
            arena, unread, without_values(arena, analysis, tensor, spans_without(arena, uncertain, unread)));
        tensor->unread = unread;
    }
    tensor->certain = spans_without(arena, all, tensor->uncertain);
}

static void add_tensors(struct arena *arena, struct analysis *analysis, size_t command,
                        const struct kernel *kernel)
{
    const struct launch *launch = &analysis->model->commands.items[command].launch;
    ENUMERATE (index, argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW || (kernel && !kernel->parameters.items[index].is_written))
            continue;
        struct tensor tensor = {command,
                                analysis->launch_numbers[command],
                                index,
                                argument->view,
                                analysis->model->views.items[argument->view].allocation,
                                .type = analysis->types[command][index]};
        divide_bytes(arena, analysis, effect_footprint(&analysis->effects[command], argument->view), &tensor);
        if (tensor.certain.count || tensor.uncertain.count)
            *APPEND(arena, analysis->tensors) = tensor;
    }
}

void find_tensors(struct arena *arena, struct analysis *analysis, const struct kernel *const *kernels)
{
    const thneed_model *model = analysis->model;
    analysis->launch_numbers = model_number_launches(arena, model);
    analysis->tensors_of = NEW(arena, struct span, model->commands.count);
    for (size_t command = 0; command < model->commands.count; command++) {
        analysis->tensors_of[command].start = analysis->tensors.count;
        if (model->commands.items[command].operation == OP_LAUNCH)
            add_tensors(arena, analysis, command, kernels[command]);
        analysis->tensors_of[command].end = analysis->tensors.count;
    }
}

#include "analysis/analysis.h"

#include "analysis/observation.h"
#include "analysis/survey/readings.h"
#include "analysis/types.h"
#include "kernel/import/clang.h"
#include "optimize/runs/intake.h"

#include <math.h>

/* A tracer that takes a third of this is given up, and its launches are watched. */
static const double TRACING_BUDGET = 900;
static const double BUILD_PATIENCE = 10;

struct analyst {
    struct arena *arena;
    struct analysis *analysis;
    struct optimize_options options;
    struct optimizer optimizer;
    const struct kernel **kernels; /* for each command; NULL where there is none that could be read */
};

/* The optimizer's remarks are about its passes. */
static void ignore_line(const char *line)
{
    (void)line;
}

static void start(struct analyst *analyst, const thneed_model *model)
{
    struct arena *arena = analyst->arena;
    size_t count = model->commands.count;
    *analyst->analysis = (struct analysis){model, .launch_numbers = model_number_launches(arena, model),
                                           .tensors_of = NEW(arena, struct span, count),
                                           .types = NEW(arena, thneed_type *, count)};
    analyst->options.budget = TRACING_BUDGET;
    analyst->options.tolerance = INFINITY; /* rounding is of no concern */
    analyst->options.tell = ignore_line;
    analyst->optimizer = (struct optimizer){arena, &analyst->options, .deadline = INFINITY};
    analyst->kernels = NEW(arena, const struct kernel *, count);
}

/* Where views overlap, or a kernel strays, a footprint also holds what is done through other arguments. */
static void narrow_to_signature(struct effect *effect, const struct launch *launch,
                                const struct kernel *kernel)
{
    EACH (footprint, effect->footprints) {
        bool is_read = false, is_written = false;
        EACH (argument, launch->arguments) {
            const struct parameter *parameter =
                &kernel->parameters.items[INDEX_IN(launch->arguments, argument)];
            bool names_view = argument->kind == ARGUMENT_VIEW && argument->view == footprint->view;
            is_read |= names_view && parameter->is_read;
            is_written |= names_view && parameter->is_written;
        }
        if (!is_read)
            footprint->reads = (span_set){0};
        if (!is_written)
            footprint->writes = footprint->overwrites = (span_set){0};
    }
}

static void read_signatures(struct analyst *analyst)
{
    struct analysis *analysis = analyst->analysis;
    const thneed_model *model = analysis->model;
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        size_t index = INDEX_IN(model->commands, command);
        const struct kernel *kernel = analyst->kernels[index] =
            analyst->optimizer.clang_macros ? read_kernel(&analyst->optimizer, model, &command->launch)
                                            : NULL;
        if (kernel)
            narrow_to_signature(&analysis->effects[index], &command->launch, kernel);
        analysis->types[index] = find_argument_types(analyst->arena, model, &command->launch, kernel);
        analysis->observed_count += !analysis->effects[index].is_traced;
    }
}

/* Of one command, in one allocation. */
static span_set touched(const struct analyst *analyst, size_t command, size_t allocation, bool by_writes)
{
    span_set all = {0};
    EACH (footprint, analyst->analysis->effects[command].footprints) {
        const struct view *view = &analyst->analysis->model->views.items[footprint->view];
        if (view->allocation == allocation)
            all = spans_union(analyst->arena, all,
                              spans_shifted(analyst->arena, by_writes ? footprint->writes : footprint->reads,
                                            view->offset));
    }
    return all;
}

/* Leaves out the state, and what the frame has written so far. */
static span_set without_values(const struct analyst *analyst, const struct tensor *tensor, span_set bytes)
{
    struct arena *arena = analyst->arena;
    EACH (range, analyst->analysis->model->allocations.items[tensor->allocation].ranges)
        if (range->role == ROLE_STATE)
            bytes = spans_without(arena, bytes,
                                  spans_of(arena, (struct span){range->offset, range->offset + range->size}));
    for (size_t command = tensor->command; command-- > 0 && bytes.count;)
        bytes = spans_without(arena, bytes, touched(analyst, command, tensor->allocation, true));
    return bytes;
}

/* A launch that works in place may leave an element as it is, and that is its result all the same. */
static void divide_bytes(const struct analyst *analyst, const struct footprint *footprint,
                         struct tensor *tensor)
{
    struct arena *arena = analyst->arena;
    const struct analysis *analysis = analyst->analysis;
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
        span_set unread =
            spans_without(arena, uncertain, touched(analyst, tensor->command, tensor->allocation, false));
        tensor->uncertain = spans_union(
            arena, unread, without_values(analyst, tensor, spans_without(arena, uncertain, unread)));
        tensor->unread = unread;
    }
    tensor->certain = spans_without(arena, all, tensor->uncertain);
}

static void find_tensors(const struct analyst *analyst, size_t command)
{
    struct analysis *analysis = analyst->analysis;
    const struct launch *launch = &analysis->model->commands.items[command].launch;
    const struct kernel *kernel = analyst->kernels[command];
    EACH (argument, launch->arguments) {
        size_t index = INDEX_IN(launch->arguments, argument);
        if (argument->kind != ARGUMENT_VIEW || (kernel && !kernel->parameters.items[index].is_written))
            continue;
        struct tensor tensor = {command,
                                analysis->launch_numbers[command],
                                index,
                                argument->view,
                                analysis->model->views.items[argument->view].allocation,
                                .type = analysis->types[command][index]};
        divide_bytes(analyst, effect_footprint(&analysis->effects[command], argument->view), &tensor);
        if (tensor.certain.count || tensor.uncertain.count)
            *APPEND(analyst->arena, analysis->tensors) = tensor;
    }
}

static void finish(const struct analyst *analyst)
{
    struct analysis *analysis = analyst->analysis;
    spread_output_types(analyst->arena, analysis);
    for (size_t command = 0; command < analysis->model->commands.count; command++) {
        analysis->tensors_of[command].start = analysis->tensors.count;
        if (analysis->model->commands.items[command].operation == OP_LAUNCH)
            find_tensors(analyst, command);
        analysis->tensors_of[command].end = analysis->tensors.count;
    }
}

thneed_status analyze_model(struct arena *arena, const thneed_model *model, const char *device,
                            progress_callback *show_progress, struct analysis *analysis)
{
    struct analyst analyst = {arena, analysis, .options = {.device = device, .show_progress = show_progress}};
    start(&analyst, model);
    struct optimizer *optimizer = &analyst.optimizer;
    struct version version;
    show_progress("running the model", 0, 0);
    TRY(take_in(optimizer, model, &version));
    optimizer->step = "tracing the kernels";
    show_progress(optimizer->step, 0, 0);
    survey_launches(optimizer, &version);
    analysis->effects = version.effects.items;
    read_signatures(&analyst);
    double patience = optimizer->patience + BUILD_PATIENCE * (double)model->programs.count;
    TRY(ask_driver_for_types(arena, analysis, optimizer->device, patience));
    if (analysis->observed_count) {
        show_progress("watching the launches that cannot be traced", 0, 0);
        TRY(observe_launches(arena, analysis, optimizer->device, patience));
    }
    finish(&analyst);
    return THNEED_OK;
}

void analyze_arguments(struct arena *arena, const thneed_model *model, struct analysis *analysis)
{
    struct analyst analyst = {arena, .analysis = analysis};
    start(&analyst, model);
    analyst.optimizer.clang_macros = clang_list_macros(arena);
    analysis->effects = NEW(arena, struct effect, model->commands.count);
    EACH (command, model->commands)
        analysis->effects[INDEX_IN(model->commands, command)] = effect_from_arguments(arena, model, command);
    read_signatures(&analyst);
    for (size_t command = 0; command < model->commands.count; command++)
        EACH (footprint, analysis->effects[command].footprints) {
            const struct allocation *allocation =
                &model->allocations.items[model->views.items[footprint->view].allocation];
            if (analysis->types[command] && !analyst.kernels[command] &&
                allocation_role_size(allocation, ROLE_WEIGHTS) == allocation->size)
                footprint->writes = (span_set){0};
        }
    finish(&analyst);
}

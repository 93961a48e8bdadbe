#include "analysis/analysis.h"

#include "analysis/launches/launches.h"
#include "analysis/refinement.h"

#include <math.h>

/* A tracer that takes longer is given up, and its launches are watched. */
static const double TRACER_TIMEOUT = 300;
static const double BUILD_TIMEOUT = 10;

/* Where views overlap, or a kernel overruns one, a footprint also holds what is done through
 * other arguments. */
static void narrow_to_signature(struct effect *effect, const struct launch *launch,
                                const struct kernel *kernel)
{
    EACH (footprint, effect->footprints) {
        bool is_read = false, is_written = false;
        ENUMERATE (index, argument, launch->arguments) {
            const struct parameter *parameter = &kernel->parameters.items[index];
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

/* Finds the types. Gives each command's kernel, or NULL where there is none that could be read. */
static const struct kernel **read_signatures(struct arena *arena, struct kernel_cache *cache,
                                             struct analysis *analysis)
{
    const thneed_model *model = analysis->model;
    const struct kernel **kernels = NEW(arena, const struct kernel *, model->commands.count);
    analysis->types = NEW(arena, thneed_type *, model->commands.count);
    EACH (command, model->commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        size_t index = INDEX_IN(model->commands, command);
        kernels[index] = read_kernel(cache, model, &command->launch);
        if (kernels[index])
            narrow_to_signature(&analysis->effects[index], &command->launch, kernels[index]);
        analysis->types[index] = find_argument_types(arena, model, &command->launch, kernels[index]);
        analysis->observed_count += !analysis->effects[index].is_traced;
    }
    return kernels;
}

thneed_status analyze_model(struct arena *arena, const thneed_model *model, const char *device,
                            struct analysis *analysis)
{
    *analysis = (struct analysis){.model = model};
    struct reporter reporter = {0};
    struct kernel_cache cache = {arena, .reporter = &reporter};
    struct testbed testbed;
    struct analyzed_model analyzed;
    reporter_begin(&reporter, "running the model");
    TRY(first_run(arena, device, model, &testbed, &analyzed));

    reporter_begin(&reporter, "tracing the kernels");
    trace_launches(&(struct tracing){arena, &testbed, &cache, &reporter, INFINITY, TRACER_TIMEOUT},
                   &analyzed);
    analysis->effects = analyzed.effects.items;
    const struct kernel **kernels = read_signatures(arena, &cache, analysis);

    double timeout = testbed.timeout + BUILD_TIMEOUT * (double)model->programs.count;
    TRY(ask_driver_for_types(arena, analysis, testbed.device.choice, timeout));
    if (analysis->observed_count) {
        reporter_begin(&reporter, "watching the launches that cannot be traced");
        TRY(observe_launches(arena, analysis, testbed.device.choice, timeout));
    }
    spread_output_types(arena, analysis);
    find_tensors(arena, analysis, kernels);
    return THNEED_OK;
}

static void assume_weights_unwritten(const thneed_model *model, struct effect *effect)
{
    EACH (footprint, effect->footprints) {
        const struct allocation *allocation =
            &model->allocations.items[model->views.items[footprint->view].allocation];
        if (allocation_is_weights(allocation))
            footprint->writes = (span_set){0};
    }
}

void analyze_arguments(struct arena *arena, const thneed_model *model, struct analysis *analysis)
{
    *analysis = (struct analysis){model, .effects = NEW(arena, struct effect, model->commands.count)};
    EACH (command, model->commands)
        analysis->effects[INDEX_IN(model->commands, command)] = effect_from_arguments(arena, model, command);
    struct kernel_cache cache = {arena, .reporter = &(struct reporter){0}};
    const struct kernel **kernels = read_signatures(arena, &cache, analysis);
    for (size_t command = 0; command < model->commands.count; command++)
        if (model->commands.items[command].operation == OP_LAUNCH && !kernels[command])
            assume_weights_unwritten(model, &analysis->effects[command]);
    spread_output_types(arena, analysis);
    find_tensors(arena, analysis, kernels);
}

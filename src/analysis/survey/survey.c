/* Finds out what each launch may read and write. The launches of one kernel are traced in one child. */

#include "analysis/survey/readings.h"
#include "analysis/survey/trace.h"
#include "kernel/import/clang.h"
#include "kernel/ir/options.h"
#include "kernel/ir/rounding.h"

#include <stdlib.h>

struct group {
    const struct optimizer *optimizer;
    const struct version *version;
    index_list commands;
    double seconds;
    LIST(const struct kernel *) kernels; /* for each command; NULL if it cannot be traced */
    struct child child;
};
typedef LIST(struct group) group_list;

static thneed_status trace_group(struct context *context, const void *data, FILE *reply)
{
    const struct group *group = data;
    const thneed_model *model = &group->version->model;
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(context->handle, context->device.id, 0, &code);
    TRY_OPENCL(code, "create a queue");
    for (size_t i = 0; i < group->commands.count && (i == 0 || has_time(group->optimizer)); i++) {
        struct arena arena = {.exhausted = context->arena.exhausted};
        struct effect effect = group->version->effects.items[group->commands.items[i]];
        const struct launch *launch = &model->commands.items[group->commands.items[i]].launch;
        if (group->kernels.items[i])
            TRY(trace_launch(&arena, context, queue, model, group->kernels.items[i], launch, &effect));
        EACH (footprint, effect.footprints) {
            REPLY_PUT(reply, *footprint);
            reply_put_spans(reply, footprint->reads);
            reply_put_spans(reply, footprint->writes);
            reply_put_spans(reply, footprint->overwrites);
        }
        REPLY_PUT(reply, effect);
        arena_free(&arena);
    }
    return THNEED_OK;
}

static void finish_group(struct optimizer *optimizer, struct version *version, struct group *group)
{
    struct bytes reply;
    if (child_finish(&group->child, optimizer->arena, &reply) != THNEED_OK)
        explain(optimizer, "%s cannot be traced: %s",
                version->model.commands.items[group->commands.items[0]].launch.kernel, thneed_last_error());
    EACH (command, group->commands) {
        struct effect *effect = &version->effects.items[*command], traced;
        __typeof__(effect->footprints) footprints = effect->footprints;
        DETACH(optimizer->arena, footprints);
        EACH (footprint, footprints) {
            REPLY_TAKE(&reply, *footprint);
            footprint->reads = reply_take_spans(&reply);
            footprint->writes = reply_take_spans(&reply);
            footprint->overwrites = reply_take_spans(&reply);
        }
        if (!REPLY_TAKE(&reply, traced))
            return;
        traced.footprints = footprints;
        *effect = traced;
        const struct kernel *kernel = group->kernels.items[INDEX_IN(group->commands, command)];
        if (kernel && !kernel->cooperates && !traced.is_independent && command == group->commands.items)
            explain(optimizer,
                    "%s stays as it is, since its work-items may meet in memory, or leave their buffers",
                    kernel->name);
    }
}

static void judge_kernel(const struct optimizer *optimizer, struct version *version, size_t command,
                         const struct kernel *kernel, bool is_first)
{
    const struct launch *launch = &version->model.commands.items[command].launch;
    const char *options = program_source_options(&version->model.programs.items[launch->program]);
    struct arena scratch = {.exhausted = optimizer->arena->exhausted};
    const char *risk = optimizer->options->tolerance > 0
                           ? NULL
                           : find_fragile_rounding(&scratch, kernel, launch, options, optimizer->is_cpu);
    arena_free(&scratch);
    if (risk && is_first)
        explain(optimizer,
                "%s stays as it is, since it has %s, which another compilation may round differently",
                launch->kernel, risk);
    else if (!kernel->can_be_regenerated && is_first)
        explain(optimizer, "%s cannot be fused or widened, since it %s", launch->kernel,
                kernel->cooperates
                    ? "uses barriers, local memory or atomics"
                    : "has what cannot be written again, such as printf, a table or a struct argument");
    version->effects.items[command].is_fragile = risk;
    version->effects.items[command].is_pinned = kernel->has_side_effects;
}

/* Gives whether there is anything to trace. */
static bool read_group(struct optimizer *optimizer, struct version *version, struct group *group)
{
    bool has_kernel = false;
    EACH (command, group->commands) {
        const struct kernel *kernel =
            read_kernel(optimizer, &version->model, &version->model.commands.items[*command].launch);
        *APPEND(optimizer->arena, group->kernels) = kernel;
        if (kernel)
            judge_kernel(optimizer, version, *command, kernel, !has_kernel);
        has_kernel |= kernel != NULL;
    }
    return has_kernel;
}

static int compare_groups(const void *one, const void *other)
{
    const struct group *a = one, *b = other;
    return a->seconds > b->seconds ? -1 : a->seconds < b->seconds;
}

static group_list find_groups(struct optimizer *optimizer, const struct version *version)
{
    group_list groups = {0};
    struct table group_by_kernel = {0};
    EACH (command, version->model.commands) {
        if (command->operation != OP_LAUNCH)
            continue;
        size_t index = INDEX_IN(version->model.commands, command);
        uint64_t key = hash_bytes(command->launch.program, bytes_of_text(command->launch.kernel));
        if (table_get(&group_by_kernel, key) == NONE) {
            table_set(&group_by_kernel, optimizer->arena, key, groups.count);
            *APPEND(optimizer->arena, groups) = (struct group){.optimizer = optimizer, .version = version};
        }
        struct group *group = &groups.items[table_get(&group_by_kernel, key)];
        *APPEND(optimizer->arena, group->commands) = index;
        group->seconds += version->effects.items[index].seconds;
    }
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, compare_groups);
    return groups;
}

static void tell_of_untraced(const struct optimizer *optimizer, const struct version *version, bool ran_out)
{
    size_t launches = 0, untraced = 0;
    EACH (command, version->model.commands) {
        launches += command->operation == OP_LAUNCH;
        untraced += command->operation == OP_LAUNCH &&
                    !version->effects.items[INDEX_IN(version->model.commands, command)].is_traced;
    }
    if (untraced)
        note(optimizer,
             "%zu of %zu launches could not be analyzed, and get only the passes that need no source (%s)",
             untraced, launches, ran_out ? "a larger --budget would help" : "--verbose says why");
}

void survey_launches(struct optimizer *optimizer, struct version *version)
{
    optimizer->clang_macros = clang_list_macros(optimizer->arena);
    if (!optimizer->clang_macros) {
        note(optimizer,
             "%s does not run, so only the passes that need no source apply. Install it, or set THNEED_CLANG",
             clang_command());
        return;
    }
    group_list groups = find_groups(optimizer, version);
    size_t started = 0;
    for (size_t finished = 0; finished < started || (started < groups.count && has_time(optimizer));) {
        if (started < groups.count && started - finished < optimizer->processors && has_time(optimizer)) {
            struct group *group = &groups.items[started++];
            if (read_group(optimizer, version, group))
                group->child =
                    child_start(optimizer->device, optimizer->patience + optimizer->options->budget / 3,
                                trace_group, group);
        } else if (groups.items[finished++].child.process.id) {
            finish_group(optimizer, version, &groups.items[finished - 1]);
            show_progress(optimizer, finished, groups.count);
        }
    }
    tell_of_untraced(optimizer, version, !has_time(optimizer));
}

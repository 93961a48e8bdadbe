#include "analysis/launches/launches.h"
#include "analysis/launches/shadow.h"
#include "base/clock.h"
#include "trial/child.h"

#include <stdlib.h>

/* The launches of one kernel. */
struct group {
    const struct tracing *tracing;
    const struct analyzed_model *analyzed;
    index_list commands;
    double seconds;
    LIST(const struct kernel *) kernels; /* for each command; NULL if it cannot be traced */
    struct child child;
};
typedef LIST(struct group) group_list;

static bool is_before_deadline(const struct tracing *tracing)
{
    return clock_seconds() < tracing->deadline;
}

static thneed_status trace_group(struct context *context, const void *data, FILE *reply)
{
    const struct group *group = data;
    const thneed_model *model = &group->analyzed->model;
    struct tracer_bench bench;
    TRY(tracer_bench_open(context, &bench));
    for (size_t i = 0; i < group->commands.count && (i == 0 || is_before_deadline(group->tracing)); i++) {
        struct arena arena = {.exhausted = context->arena.exhausted};
        struct effect effect = group->analyzed->effects.items[group->commands.items[i]];
        const struct launch *launch = &model->commands.items[group->commands.items[i]].launch;
        if (group->kernels.items[i])
            TRY(run_tracer(&arena, &bench, model, group->kernels.items[i], launch, &effect));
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

static void finish_group(const struct tracing *tracing, struct analyzed_model *analyzed, struct group *group)
{
    struct bytes reply;
    if (child_finish(&group->child, tracing->arena, &reply) != THNEED_OK)
        explain(tracing->reporter, "%s cannot be traced: %s",
                analyzed->model.commands.items[group->commands.items[0]].launch.kernel, thneed_last_error());
    EACH (command, group->commands) {
        struct effect *effect = &analyzed->effects.items[*command], traced;
        __typeof__(effect->footprints) footprints = effect->footprints;
        DETACH(tracing->arena, footprints);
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
    }
}

/* Gives whether there is anything to trace. */
static bool read_group(const struct tracing *tracing, struct analyzed_model *analyzed, struct group *group)
{
    bool has_kernel = false;
    EACH (command, group->commands) {
        const struct command *launch = &analyzed->model.commands.items[*command];
        const struct kernel *kernel =
            launch->varying.count ? NULL : read_kernel(tracing->kernels, &analyzed->model, &launch->launch);
        *APPEND(tracing->arena, group->kernels) = kernel;
        if (kernel)
            analyzed->effects.items[*command].is_pinned = kernel->has_side_effects;
        has_kernel |= kernel != NULL;
    }
    return has_kernel;
}

static int compare_groups(const void *one, const void *other)
{
    const struct group *a = one, *b = other;
    return a->seconds > b->seconds ? -1 : a->seconds < b->seconds;
}

static group_list find_groups(const struct tracing *tracing, const struct analyzed_model *analyzed)
{
    group_list groups = {0};
    struct table group_by_kernel = {0};
    EACH (command, analyzed->model.commands) {
        size_t index = INDEX_IN(analyzed->model.commands, command);
        if (command->operation != OP_LAUNCH || analyzed->effects.items[index].is_final)
            continue;
        uint64_t key = hash_bytes(command->launch.program, bytes_of_text(command->launch.kernel));
        if (table_get(&group_by_kernel, key) == NONE) {
            table_set(&group_by_kernel, tracing->arena, key, groups.count);
            *APPEND(tracing->arena, groups) = (struct group){.tracing = tracing, .analyzed = analyzed};
        }
        struct group *group = &groups.items[table_get(&group_by_kernel, key)];
        *APPEND(tracing->arena, group->commands) = index;
        group->seconds += analyzed->effects.items[index].seconds;
    }
    if (groups.count)
        qsort(groups.items, groups.count, sizeof *groups.items, compare_groups);
    return groups;
}

void trace_launches(const struct tracing *tracing, struct analyzed_model *analyzed)
{
    if (front_end_problem(tracing->arena, &tracing->kernels->front_end))
        return;
    const struct testbed *testbed = tracing->testbed;
    group_list groups = find_groups(tracing, analyzed);
    size_t started = 0;
    for (size_t finished = 0;
         finished < started || (started < groups.count && is_before_deadline(tracing));) {
        if (started < groups.count && started - finished < testbed->processors &&
            is_before_deadline(tracing)) {
            struct group *group = &groups.items[started++];
            if (read_group(tracing, analyzed, group))
                group->child = child_start(testbed->device.choice, testbed->timeout + tracing->timeout,
                                           trace_group, group);
        } else if (groups.items[finished++].child.process.id) {
            finish_group(tracing, analyzed, &groups.items[finished - 1]);
            reporter_progress(tracing->reporter, finished, groups.count);
        }
    }
}

/* Races the ways of submitting a frame. Each keeps the order of any two commands that conflict. */
#include "optimize/dataflow/dependencies.h"
#include "optimize/optimizer.h"
#include "serialize/format.h"

static const thneed_model *submitted_as(const struct optimizer *optimizer, const thneed_model *model,
                                        enum submission way)
{
    thneed_model *variant = arena_copy(optimizer->arena, model, sizeof *model);
    variant->targets.items =
        arena_copy(optimizer->arena, model->targets.items, model->targets.count * sizeof(struct target));
    variant->targets.items[optimizer->target].submission = way;
    return variant;
}

/* The present way stays unless another is faster beyond noise. */
static enum submission fastest_way(struct optimizer *optimizer, const thneed_model *model, bool has_branches)
{
    enum submission ways[SUBMISSION_COUNT] = {model->targets.items[optimizer->target].submission};
    const thneed_model *variants[SUBMISSION_COUNT] = {model};
    size_t count = 1, best = 0;
    for (enum submission way = 0; way < SUBMISSION_COUNT; way++)
        if (way != ways[0] && (way != SUBMIT_BRANCHES || has_branches)) {
            ways[count] = way;
            variants[count++] = submitted_as(optimizer, model, way);
        }
    struct timing timings[SUBMISSION_COUNT];
    if (race_models(optimizer, variants, count, timings) != THNEED_OK) {
        explain(optimizer, "the ways of submitting cannot be raced: %s", thneed_last_error());
        return ways[0];
    }
    for (size_t i = 1; i < count; i++) {
        explain(optimizer, "%s takes %.3f of the time of %s", submission_names[ways[i]], timings[i].ratio,
                submission_names[ways[0]]);
        if (timings[i].is_faster && (best == 0 || timings[i].ratio < timings[best].ratio))
            best = i;
    }
    return ways[best];
}

size_t choose_way_to_submit(struct optimizer *optimizer, struct version *version)
{
    enum submission old = version->model.targets.items[optimizer->target].submission, way;
    struct version branched = version_copy(optimizer->arena, version);
    bool has_branches = mark_branches(optimizer->arena, &branched) > 0;
    if (optimizer->options->ignores_timing)
        way = has_branches ? SUBMIT_BRANCHES : old;
    else
        way = fastest_way(optimizer, &branched.model, has_branches);
    if (way == SUBMIT_BRANCHES)
        *version = branched;
    version->model.targets.items[optimizer->target].submission = way;
    return way != old;
}

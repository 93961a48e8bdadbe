#include "optimize/generate/generate.h"
#include "optimize/passes/passes.h"
#include "optimize/search/search.h"

enum { MAX_FUSED_LAUNCHES = 48, MAX_FUSED_PARAMETERS = 60, MAX_FUSED_VALUES = 4000 };

/* Whether its work-items may take different ways. */
static bool branches(struct eligibility *eligibility, struct arena *scratch,
                     const struct analyzed_model *analyzed, size_t command)
{
    const struct kernel *kernel = rewritable_kernel(eligibility, analyzed, command);
    struct lanes lanes;
    if (!find_lanes(scratch, kernel, &analyzed->model.commands.items[command].launch,
                    analyzed->effects.items[command].active, (struct family){0, 1, .count = 1}, &lanes))
        return true;
    EACH (block, kernel->blocks) {
        const struct value *last = LAST(block->values);
        if (lanes.is_live[last->block] && last->operands.count &&
            !is_constant(&lanes.facts[OPERAND(last, 0)->index]))
            return true;
    }
    return false;
}

/* A kernel with loops has more to gain from being widened, which the other's branches could prevent. */
static bool hinders(struct eligibility *eligibility, struct arena *scratch,
                    const struct analyzed_model *analyzed, size_t one, size_t other)
{
    return has_loop(rewritable_kernel(eligibility, analyzed, other)) &&
           branches(eligibility, scratch, analyzed, one);
}

/* Constant memory must not change while a kernel runs. */
static bool writes_constants(struct eligibility *eligibility, const struct analyzed_model *analyzed,
                             size_t writer, size_t reader)
{
    const thneed_model *model = &analyzed->model;
    const struct launch *launch = &model->commands.items[reader].launch;
    const struct kernel *kernel = rewritable_kernel(eligibility, analyzed, reader);
    ENUMERATE (index, argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW ||
            kernel->parameters.items[index].value->type.space != SPACE_CONSTANT)
            continue;
        EACH (footprint, analyzed->effects.items[writer].footprints)
            if (footprint->writes.count && model->views.items[footprint->view].allocation ==
                                               model->views.items[argument->view].allocation)
                return true;
    }
    return false;
}

static bool can_join(struct eligibility *eligibility, struct arena *scratch, struct analyzed_model *analyzed,
                     size_t first, size_t next)
{
    const struct command *commands = analyzed->model.commands.items;
    bool can = have_same_items(&commands[first], &commands[next]) &&
               !states_other_type(&commands[first], &commands[next]) &&
               strcmp(regenerated_options(scratch, &analyzed->model, first, true),
                      regenerated_options(scratch, &analyzed->model, next, true)) == 0;
    for (size_t earlier = first; can && earlier < next; earlier++)
        can = !effects_conflict_across_items(scratch, &analyzed->model, &analyzed->effects.items[earlier],
                                             &analyzed->effects.items[next]) &&
              !writes_constants(eligibility, analyzed, earlier, next) &&
              !writes_constants(eligibility, analyzed, next, earlier) &&
              !hinders(eligibility, scratch, analyzed, earlier, next) &&
              !hinders(eligibility, scratch, analyzed, next, earlier);
    return can;
}

static size_t count_sequence(const struct optimizer *optimizer, struct arena *scratch,
                             struct analyzed_model *analyzed, size_t first)
{
    struct effect sum = {0};
    size_t next = first, values = 0, others = 0;
    for (; next < min_size(analyzed->effects.count, first + MAX_FUSED_LAUNCHES); next++) {
        const struct kernel *kernel = rewritable_kernel(optimizer->eligibility, analyzed, next);
        if (!kernel || (next > first && !can_join(optimizer->eligibility, scratch, analyzed, first, next)))
            break;
        sum = effect_in_sequence(scratch, &sum, &analyzed->effects.items[next]);
        values += kernel->values.count;
        const struct launch *launch = &analyzed->model.commands.items[next].launch;
        for (size_t i = 0; i < launch->arguments.count; i++)
            others += launch->arguments.items[i].kind != ARGUMENT_VIEW &&
                      kernel->parameters.items[i].value->type.kind != TYPE_INTEGER;
        if (values > MAX_FUSED_VALUES || sum.footprints.count + others > MAX_FUSED_PARAMETERS)
            break;
        if (optimizer->tolerance == 0 && stores_known_values(scratch, kernel))
            return next + 1 - first;
    }
    return max_size(next - first, 1);
}

static bool propose(const struct request *request, struct proposal *proposal)
{
    size_t extent[3];
    needed_extent(request, extent);
    struct bundle *bundles = NEW(request->arena, struct bundle, request->sequence.count);
    for (size_t place = 0; place < request->sequence.count; place++) {
        struct bundle *bundle = &bundles[place];
        *bundle = (struct bundle){rewritable_kernel(request->optimizer->eligibility, request->analyzed,
                                                    request->sequence.first + place),
                                  requested_launch(request, place), .width = 1};
        if (!bundle_analyze(request->arena, bundle, extent, (struct family){0, 1, .count = 1}))
            return false;
        bundle_choose_vectors(request->arena, bundle);
    }
    struct generated generated =
        regenerate(request->arena, &request->analyzed->model, bundles, request->sequence.count, extent);
    *proposal = propose_regenerated(request, generated);
    return true;
}

size_t fuse_launches(const struct optimizer *optimizer, struct analyzed_model *analyzed)
{
    struct search search = {.variant_count = 1, .propose = propose};
    const struct command *commands = analyzed->model.commands.items;
    for (size_t first = 0, count; first + 1 < analyzed->effects.count; first += count) {
        struct arena scratch = {.exhausted = optimizer->arena->exhausted};
        count = have_same_items(&commands[first], &commands[first + 1])
                    ? count_sequence(optimizer, &scratch, analyzed, first)
                    : 1;
        arena_free(&scratch);
        if (count > 1)
            *APPEND(optimizer->arena, search.sequences) = (struct sequence){first, count};
    }
    return search_hotspots(optimizer, analyzed, &search);
}

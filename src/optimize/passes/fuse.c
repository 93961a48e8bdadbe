/* Makes one kernel of consecutive launches in which each work-item meets only its own earlier results. */
#include "kernel/ir/rounding.h"
#include "optimize/search/rewrite.h"

enum { MAX_FUSED_LAUNCHES = 48, MAX_FUSED_PARAMETERS = 60, MAX_FUSED_VALUES = 4000 };

static const char *options_of(struct optimizer *optimizer, struct arena *scratch, struct version *version,
                              size_t command)
{
    return regenerated_options(
        &(struct request){optimizer, version, .run = {command, 1}, .is_retry = true, .arena = scratch});
}

static bool has_loop(const struct kernel *kernel)
{
    EACH (block, kernel->blocks)
        EACH (target, LAST(block->values)->targets)
            if (*target <= INDEX_IN(kernel->blocks, block))
                return true;
    return false;
}

/* Whether its work-items may take different ways. */
static bool branches(struct optimizer *optimizer, struct arena *scratch, const struct version *version,
                     size_t command)
{
    const struct kernel *kernel = rewritable_kernel(optimizer, version, command);
    struct lanes lanes;
    if (!find_lanes(scratch, kernel, &version->model.commands.items[command].launch,
                    version->effects.items[command].active, (struct family){0, 1, .count = 1}, &lanes))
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
static bool hinders(struct optimizer *optimizer, struct arena *scratch, const struct version *version,
                    size_t one, size_t other)
{
    return has_loop(rewritable_kernel(optimizer, version, other)) &&
           branches(optimizer, scratch, version, one);
}

/* Constant memory must not change while a kernel runs. */
static bool writes_constants(struct optimizer *optimizer, const struct version *version, size_t writer,
                             size_t reader)
{
    const thneed_model *model = &version->model;
    const struct launch *launch = &model->commands.items[reader].launch;
    const struct kernel *kernel = rewritable_kernel(optimizer, version, reader);
    EACH (argument, launch->arguments) {
        if (argument->kind != ARGUMENT_VIEW ||
            kernel->parameters.items[INDEX_IN(launch->arguments, argument)].value->type.space !=
                SPACE_CONSTANT)
            continue;
        EACH (footprint, version->effects.items[writer].footprints)
            if (footprint->writes.count && model->views.items[footprint->view].allocation ==
                                               model->views.items[argument->view].allocation)
                return true;
    }
    return false;
}

static bool can_join(struct optimizer *optimizer, struct arena *scratch, struct version *version,
                     size_t first, size_t next)
{
    const struct command *commands = version->model.commands.items;
    bool can = have_same_items(&commands[first], &commands[next]) &&
               !states_other_type(&commands[first], &commands[next]) &&
               strcmp(options_of(optimizer, scratch, version, first),
                      options_of(optimizer, scratch, version, next)) == 0;
    for (size_t earlier = first; can && earlier < next; earlier++)
        can = !effects_conflict_across_items(scratch, &version->model, &version->effects.items[earlier],
                                             &version->effects.items[next]) &&
              !writes_constants(optimizer, version, earlier, next) &&
              !writes_constants(optimizer, version, next, earlier) &&
              !hinders(optimizer, scratch, version, earlier, next) &&
              !hinders(optimizer, scratch, version, next, earlier);
    return can;
}

static size_t count_run(struct optimizer *optimizer, struct arena *scratch, struct version *version,
                        size_t first)
{
    struct effect sum = {0};
    size_t next = first, values = 0, others = 0;
    for (; next < min_size(version->effects.count, first + MAX_FUSED_LAUNCHES); next++) {
        const struct kernel *kernel = rewritable_kernel(optimizer, version, next);
        if (!kernel || (next > first && !can_join(optimizer, scratch, version, first, next)))
            break;
        sum = effect_in_sequence(scratch, &sum, &version->effects.items[next]);
        values += kernel->values.count;
        EACH (argument, version->model.commands.items[next].launch.arguments)
            others += argument->kind != ARGUMENT_VIEW &&
                      kernel->parameters
                              .items[INDEX_IN(version->model.commands.items[next].launch.arguments, argument)]
                              .value->type.kind != TYPE_INTEGER;
        if (values > MAX_FUSED_VALUES || sum.footprints.count + others > MAX_FUSED_PARAMETERS)
            break;
        if (optimizer->options->tolerance == 0 && stores_known_values(scratch, kernel))
            return next + 1 - first;
    }
    return max_size(next - first, 1);
}

static bool propose(const struct request *request, struct proposal *proposal)
{
    size_t extent[3];
    needed_extent(request, extent);
    struct bundle *bundles = NEW(request->arena, struct bundle, request->run.count);
    for (size_t place = 0; place < request->run.count; place++) {
        struct bundle *bundle = &bundles[place];
        *bundle = (struct bundle){
            rewritable_kernel(request->optimizer, request->version, request->run.first + place),
            requested_launch(request, place), .width = 1};
        if (!bundle_analyze(request->arena, bundle, extent, (struct family){0, 1, .count = 1}))
            return false;
        bundle_choose_vectors(request->arena, bundle);
    }
    struct generated generated =
        regenerate(request->arena, &request->version->model, bundles, request->run.count, extent);
    *proposal = propose_generated(request, generated, regenerated_options(request));
    return true;
}

size_t fuse_launches(struct optimizer *optimizer, struct version *version)
{
    struct search search = {.variant_count = 1, .propose = propose};
    const struct command *commands = version->model.commands.items;
    for (size_t first = 0, count; first + 1 < version->effects.count; first += count) {
        struct arena scratch = {.exhausted = optimizer->arena->exhausted};
        count = have_same_items(&commands[first], &commands[first + 1])
                    ? count_run(optimizer, &scratch, version, first)
                    : 1;
        arena_free(&scratch);
        if (count > 1)
            *APPEND(optimizer->arena, search.runs) = (struct run){first, count};
    }
    return search_sites(optimizer, version, &search);
}

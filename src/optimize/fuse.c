/* Makes one kernel of consecutive launches in which each work-item meets only its own earlier results. */
#include "optimize/rewrite.h"

enum { MAX_FUSED_LAUNCHES = 48, MAX_FUSED_PARAMETERS = 60, MAX_FUSED_VALUES = 4000 };

static const char *options_of(struct optimizer *optimizer, struct version *version, size_t command)
{
    return regenerated_options(&(struct request){optimizer, version, .run = {command, 1}, .is_retry = true,
                                                 .arena = optimizer->arena});
}

static bool can_join(struct optimizer *optimizer, struct version *version, size_t first, size_t next)
{
    const struct command *commands = version->model.commands.items;
    bool can = have_same_items(&commands[first], &commands[next]) &&
               strcmp(options_of(optimizer, version, first), options_of(optimizer, version, next)) == 0;
    for (size_t earlier = first; can && earlier < next; earlier++)
        can = !effects_conflict_across_items(optimizer->arena, &version->model,
                                             &version->effects.items[earlier], &version->effects.items[next]);
    return can;
}

static size_t count_run(struct optimizer *optimizer, struct version *version, size_t first)
{
    struct effect sum = {0};
    size_t next = first, values = 0, others = 0;
    for (; next < min_size(version->effects.count, first + MAX_FUSED_LAUNCHES); next++) {
        const struct kernel *kernel = rewritable_kernel(optimizer, version, next);
        if (!kernel || (next > first && !can_join(optimizer, version, first, next)))
            break;
        sum = effect_in_sequence(optimizer->arena, &sum, &version->effects.items[next]);
        values += kernel->values.count;
        EACH (argument, version->model.commands.items[next].launch.arguments)
            others += argument->kind != ARGUMENT_VIEW && argument->kind != ARGUMENT_SCALAR;
        if (values > MAX_FUSED_VALUES || sum.footprints.count + others > MAX_FUSED_PARAMETERS)
            break;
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
        if (!find_lanes(request->arena, bundle->kernel, bundle->launch, extent, (struct family){0, 1, 1},
                        &bundle->lanes))
            return false;
        bundle_find_packings(request->arena, bundle);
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
        count = have_same_items(&commands[first], &commands[first + 1]) ? count_run(optimizer, version, first)
                                                                        : 1;
        if (count > 1)
            *APPEND(optimizer->arena, search.runs) = (struct run){first, count};
    }
    return search_sites(optimizer, version, &search);
}

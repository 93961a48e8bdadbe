/* Lets one work-item do the work of several that take the same branches. What they share is then computed and
 * loaded once, their sums no longer wait for each other, and each keeps its own order of operations. */
#include "optimize/search/rewrite.h"

#include <stdlib.h>

enum { MAX_WIDTH = 64, MAX_STATEMENTS = 6000, MAX_FAMILIES = 400, MIN_ITEMS_PER_UNIT = 2 };
/* A packed copy may be this much larger than what the launch reads. */
static const double MAX_PACKING_GROWTH = 1.25;
static const double MIN_PROMISE = 1.15;

struct variant {
    size_t cpu_width, gpu_width;
    size_t rank; /* of the family, by its cost */
    bool contracts;
};
static const struct variant variants[] = {
    {32, 4, 0, false}, {32, 4, 1, false}, {64, 8, 0, false}, {16, 2, 0, false}, {32, 4, 0, true}};

struct choice {
    struct bundle bundle;
    double cost;
    size_t order;
};

struct chooser {
    const struct request *request;
    struct arena *scratch;
    struct bundle plain;
    size_t extent[3], tried;
    LIST(struct choice) choices;
};

/* Member 0 reads from the start of what the launch reads, and the last member up to its end. */
static void decide_packing(const struct request *request, struct bundle *bundle, size_t place)
{
    struct packing *packing = &bundle->packings[place];
    const struct argument *argument = &bundle->launch->arguments.items[place];
    if (!packing->element || argument->kind != ARGUMENT_VIEW)
        return;
    const thneed_model *model = &request->version->model;
    const struct view *view = &model->views.items[argument->view];
    struct span reads = spans_hull(effect_footprint(requested_effect(request, 0), argument->view)->reads);
    size_t count = bundle->lanes.family.count, last_row = multiply_sizes(count - 1, packing->step);
    packing->start = reads.start / packing->element * packing->element;
    if (!request->is_constant[view->allocation] ||
        allocation_role_size(&model->allocations.items[view->allocation], ROLE_STATE) ||
        add_sizes(packing->start, last_row) >= reads.end)
        return;
    packing->length = (reads.end - packing->start - last_row) / packing->element * packing->element;
    bool is_in_constant_space = bundle->kernel->parameters.items[place].value->type.space == SPACE_CONSTANT;
    packing->is_packed = packing->length && (double)(packing->length * count) <=
                                                (double)(reads.end - packing->start) *
                                                    (is_in_constant_space ? 1 : MAX_PACKING_GROWTH);
}

static void pack(const struct request *request, struct bundle *bundle, size_t place)
{
    thneed_model *model = &request->version->model;
    struct packing *packing = &bundle->packings[place];
    const struct view *view = &model->views.items[bundle->launch->arguments.items[place].view];
    const struct allocation *allocation = &model->allocations.items[view->allocation];
    struct arena scratch = {.exhausted = request->arena->exhausted};
    uint8_t *old = NEW(&scratch, uint8_t, allocation->size);
    allocation_initial_bytes(allocation, old);
    size_t size = packing->length * bundle->lanes.family.count, width = bundle->width;
    uint8_t *packed = NEW(request->arena, uint8_t, size);
    for (size_t member = 0; member < bundle->lanes.family.count; member++)
        for (size_t offset = 0; offset < packing->length; offset += packing->element)
            memcpy(packed + (member - member % width) * packing->length + offset * width +
                       member % width * packing->element,
                   old + view->offset + packing->start + member * packing->step + offset, packing->element);
    arena_free(&scratch);
    struct arena *arena = request->optimizer->arena;
    struct allocation *added = APPEND(arena, model->allocations);
    *added = (struct allocation){size, .access = ACCESS_READ};
    *APPEND(arena, added->ranges) = (struct range){0, size, ROLE_WEIGHTS, {packed, size}};
    packing->view = model->views.count;
    *APPEND(arena, model->views) = (struct view){model->allocations.count - 1, .size = size};
}

/* The divisor of the count that fills most vectors, up to the wanted width, and leaves work for every unit.
 */
static size_t choose_width(const struct chooser *chooser, const struct bundle *bundle)
{
    const struct optimizer *optimizer = chooser->request->optimizer;
    const struct variant *variant = &variants[chooser->request->variant];
    size_t items = chooser->extent[0] * chooser->extent[1] * chooser->extent[2], varying = 1, best = 1;
    EACH (value, bundle->kernel->values)
        varying += bundle->lanes.facts[(*value)->index].varies;
    size_t wanted = optimizer->is_cpu ? variant->cpu_width : variant->gpu_width;
    size_t limit = min_size(wanted + wanted / 4, MAX_STATEMENTS / varying);
    limit = min_size(limit, max_size(items / (MIN_ITEMS_PER_UNIT * optimizer->compute_units), 2));
    for (size_t width = 2; width <= limit; width++)
        if (bundle->lanes.family.count % width == 0 &&
            width * min_size(width & -width, 8) > best * min_size(best & -best, 8) && best != wanted)
            best = width;
    return best;
}

static void consider(struct chooser *chooser, struct family family)
{
    const struct request *request = chooser->request;
    struct bundle bundle = chooser->plain;
    if (chooser->tried++ > MAX_FAMILIES ||
        !find_lanes(chooser->scratch, bundle.kernel, bundle.launch, chooser->extent, family, &bundle.lanes))
        return;
    bundle.width = family.count > 1 ? choose_width(chooser, &bundle) : 1;
    if (bundle.width == 1 && family.count > 1)
        return;
    bundle_find_packings(chooser->scratch, &bundle);
    for (size_t place = 0; place < bundle.kernel->parameters.count; place++)
        decide_packing(request, &bundle, place);
    bundle_choose_vectors(chooser->scratch, &bundle);
    *APPEND(chooser->scratch, chooser->choices) =
        (struct choice){bundle, bundle_cost(chooser->scratch, &bundle), chooser->tried};
}

static int compare_choices(const void *one, const void *other)
{
    const struct choice *a = one, *b = other;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

/* Families on one axis differ little, unless only one of them is of neighbors. */
static const struct choice *choice_of_rank(const struct chooser *chooser, size_t rank)
{
    bool is_seen[3][2] = {0};
    EACH (choice, chooser->choices) {
        bool *is_kind_seen =
            &is_seen[choice->bundle.lanes.family.axis][choice->bundle.lanes.family.stride == 1];
        if (!*is_kind_seen && rank-- == 0)
            return choice;
        *is_kind_seen = true;
    }
    return NULL;
}

/* Kernels take ids apart by division, so a family is any digit of an id. Those that reach its top come first.
 */
static void consider_families(struct chooser *chooser)
{
    for (int is_top = 1; is_top >= 0; is_top--)
        for (size_t axis = 0; axis < 3; axis++) {
            size_t extent = chooser->extent[axis];
            for (size_t stride = 1; stride <= extent / 2 && chooser->tried <= MAX_FAMILIES; stride++) {
                if (extent % stride)
                    continue;
                if (is_top)
                    consider(chooser, (struct family){axis, stride, extent / stride});
                for (size_t count = 2; !is_top && count < extent / stride && count <= 64 * MAX_WIDTH; count++)
                    if (extent / stride % count == 0)
                        consider(chooser, (struct family){axis, stride, count});
            }
        }
}

static bool propose_widened(const struct request *request, struct arena *scratch, struct proposal *proposal)
{
    const struct variant *variant = &variants[request->variant];
    struct chooser chooser = {
        request, scratch,
        .plain = {rewritable_kernel(request->optimizer, request->version, request->run.first),
                  requested_launch(request, 0), .contracts = variant->contracts}};
    if (!chooser.plain.kernel)
        return false;
    needed_extent(request, chooser.extent);
    consider(&chooser, (struct family){0, 1, 1});
    if (chooser.choices.count == 0)
        return false;
    double plain_cost = chooser.choices.items[--chooser.choices.count].cost;
    consider_families(&chooser);
    qsort(chooser.choices.items, chooser.choices.count, sizeof(struct choice), compare_choices);
    const struct choice *choice = choice_of_rank(&chooser, variant->rank);
    if (!choice && request->variant == 0)
        explain(
            request->optimizer, "launch %zu (%s) has no work-items that are sure to take the same branches",
            model_launch_number(&request->version->model, request->run.first), chooser.plain.launch->kernel);
    if (!choice || (choice->cost * MIN_PROMISE > plain_cost && !request->optimizer->options->ignores_timing))
        return false;
    struct bundle bundle = choice->bundle;
    for (size_t place = 0; place < bundle.kernel->parameters.count; place++)
        if (bundle.packings[place].is_packed)
            pack(request, &bundle, place);
    struct generated generated = regenerate(scratch, &request->version->model, &bundle, 1, chooser.extent);
    generated.launch.kernel = arena_format(request->arena, "%s", generated.launch.kernel);
    DETACH(request->arena, generated.launch.arguments);
    *proposal = propose_generated(request, generated, regenerated_options(request));
    return true;
}

/* The analyses of all families are large, and a site may have thousands of launches. */
static bool propose(const struct request *request, struct proposal *proposal)
{
    struct arena scratch = {.exhausted = request->arena->exhausted};
    bool has_proposal = propose_widened(request, &scratch, proposal);
    arena_free(&scratch);
    return has_proposal;
}

static bool is_independent(const struct effect *effect)
{
    return effect->is_independent;
}

size_t widen_launches(struct optimizer *optimizer, struct version *version)
{
    struct search search = {single_launches(optimizer->arena, version, is_independent),
                            COUNT_OF(variants) - (optimizer->options->tolerance == 0), propose, false};
    return search_sites(optimizer, version, &search);
}

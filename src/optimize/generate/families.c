#include "optimize/generate/generate.h"

#include <stdlib.h>

enum {
    MAX_COUNT = 4096,
    MAX_STATEMENTS = 6000,
    MAX_FAMILIES = 400,
    MIN_ITEMS_PER_UNIT = 2,
    FULL_VECTOR = 8,
    MAX_MARGIN = 8
};

struct chooser {
    const struct request *request;
    struct arena *scratch;
    struct bundle *plain;
    double plain_cost;
    size_t wanted_width, extent[3], tried;
    LIST(struct choice) choices;
};

/* A little more than wanted, as long as the code stays small and there is work for every unit. */
static size_t widest(const struct chooser *chooser, const struct bundle *bundle)
{
    size_t items = chooser->extent[0] * chooser->extent[1] * chooser->extent[2], varying = 1;
    EACH (value, bundle->kernel->values)
        varying += bundle->lanes.facts[(*value)->index].varies;
    size_t limit = min_size(chooser->wanted_width + chooser->wanted_width / 4, MAX_STATEMENTS / varying);
    return min_size(limit, max_size(items / (MIN_ITEMS_PER_UNIT *
                                             chooser->request->optimizer->testbed->device.compute_units),
                                    2));
}

static size_t fullness(size_t width)
{
    return width * min_size(width & -width, FULL_VECTOR);
}

static bool analyze(struct chooser *chooser, struct family family, struct bundle *bundle)
{
    *bundle = *chooser->plain;
    return bundle_analyze(chooser->scratch, bundle, chooser->extent, family);
}

static void add_choice(struct chooser *chooser, struct bundle bundle)
{
    struct family family = bundle.lanes.family;
    double share = family.is_interior ? (double)family.count / (double)chooser->extent[family.axis] : 1;
    bundle_choose_vectors(chooser->scratch, &bundle);
    double cost = share * bundle_cost(chooser->scratch, &bundle) / chooser->plain_cost + 1 - share;
    size_t order = chooser->choices.count;
    *APPEND(chooser->scratch, chooser->choices) = (struct choice){bundle, cost, order};
}

static void consider(struct chooser *chooser, struct family family)
{
    struct bundle bundle;
    if (chooser->tried++ > MAX_FAMILIES || !analyze(chooser, family, &bundle))
        return;
    for (size_t width = 2, limit = widest(chooser, &bundle);
         width <= limit && bundle.width != chooser->wanted_width; width++)
        if (family.count % width == 0 && fullness(width) > fullness(bundle.width))
            bundle.width = width;
    decide_packings(chooser->request, &bundle);
    if (bundle.width > 1)
        add_choice(chooser, bundle);
}

/* Away from the ends of an axis, checks of bounds and clamps come out the same for all. What holds for the
 * interior holds for the part of it that fills whole bundles, and the rest joins the border. */
static void consider_interior(struct chooser *chooser, size_t axis, size_t margin)
{
    size_t extent = chooser->extent[axis], unit = min_size(chooser->wanted_width, FULL_VECTOR);
    struct bundle bundle;
    if (extent < 2 * margin + unit ||
        !analyze(chooser, (struct family){axis, 1, extent - 2 * margin, true, margin}, &bundle))
        return;
    bundle.border = chooser->plain;
    for (size_t width = unit, limit = widest(chooser, &bundle); width <= limit; width += unit) {
        bundle.width = width;
        bundle.lanes.family.count = (extent - 2 * margin) / width * width;
        if (bundle.lanes.family.count && bundle.lanes.family.count < extent)
            add_choice(chooser, bundle);
    }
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

/* Kernels take ids apart by division, so a family is any digit of an id. Those that reach its top
 * come first. */
static void consider_families(struct chooser *chooser)
{
    for (int is_top = 1; is_top >= 0; is_top--)
        for (size_t axis = 0; axis < 3; axis++) {
            size_t extent = chooser->extent[axis];
            for (size_t stride = 1; stride <= extent / 2 && chooser->tried <= MAX_FAMILIES; stride++) {
                if (extent % stride)
                    continue;
                if (is_top)
                    consider(chooser, (struct family){axis, stride, .count = extent / stride});
                for (size_t count = 2; !is_top && count < extent / stride && count <= MAX_COUNT; count++)
                    if (extent / stride % count == 0)
                        consider(chooser, (struct family){axis, stride, .count = count});
            }
        }
}

const struct choice *choose_family(const struct request *request, struct arena *scratch, struct bundle plain,
                                   size_t width, size_t rank)
{
    struct chooser chooser = {request, scratch, arena_copy(scratch, &plain, sizeof plain),
                              .wanted_width = width};
    needed_extent(request, chooser.extent);
    chooser.plain->width = 1;
    if (!analyze(&chooser, (struct family){0, 1, .count = 1}, chooser.plain))
        return NULL;
    bundle_choose_vectors(scratch, chooser.plain);
    chooser.plain_cost = bundle_cost(scratch, chooser.plain);
    consider_families(&chooser);
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t margin = 0; margin <= MAX_MARGIN; margin++)
            consider_interior(&chooser, axis, margin);
    if (chooser.choices.count)
        qsort(chooser.choices.items, chooser.choices.count, sizeof(struct choice), compare_choices);
    return choice_of_rank(&chooser, rank);
}
